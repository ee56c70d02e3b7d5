package input

import (
	"container/list"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/vars"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

// bodies holds the texts of yaml_body and of files. Terraform sends one process the same text several times, and
// parsing it is most of the provider's own work. There is room for an old and a new body at the limit of 32 MiB.
var bodies = newBodyCache(2*(32<<20), parseBody)

// bodyCache keeps parsed bodies up to a total length of text, and drops the least recently used first.
type bodyCache struct {
	maxBytes int
	parse    func(text string) parsedBody

	mu     sync.Mutex
	bytes  int
	byUse  list.List // of cachedBody, the most recently used first
	byText map[string]*list.Element
}

type cachedBody struct {
	text   string
	parsed func() parsedBody // parses on its first call
}

func newBodyCache(maxBytes int, parse func(text string) parsedBody) *bodyCache {
	return &bodyCache{maxBytes: maxBytes, parse: parse, byText: map[string]*list.Element{}}
}

// get parses outside the lock, so only callers of the same text wait for each other.
func (c *bodyCache) get(text string) parsedBody {
	if len(text) > c.maxBytes {
		return c.parse(text)
	}
	return c.findOrAdd(text).parsed()
}

func (c *bodyCache) findOrAdd(text string) cachedBody {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, found := c.byText[text]; found {
		c.byUse.MoveToFront(element)
		return element.Value.(cachedBody)
	}

	for c.bytes+len(text) > c.maxBytes {
		oldest := c.byUse.Remove(c.byUse.Back()).(cachedBody)
		delete(c.byText, oldest.text)
		c.bytes -= len(oldest.text)
	}
	body := cachedBody{text, sync.OnceValue(func() parsedBody { return c.parse(text) })}
	c.byText[text] = c.byUse.PushFront(body)
	c.bytes += len(text)
	return body
}

type parsedBody struct {
	docs     []yamlsplit.Document
	warnings []yamlsplit.Problem
	err      error
	// marked returns the docs again, as vars.MarkQuotes has them.
	marked func() []yamlsplit.Document
}

func parseBody(text string) (p parsedBody) {
	p.docs, p.warnings, p.err = yamlsplit.SplitTemplate(text)
	docs := p.docs
	p.marked = sync.OnceValue(func() []yamlsplit.Document {
		if marked := vars.MarkQuotes(text); marked != text {
			if again, _, err := yamlsplit.SplitTemplate(marked); err == nil && len(again) == len(docs) {
				return again
			}
		}
		return docs
	})
	return p
}
