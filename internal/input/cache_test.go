package input

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestCacheDropsTheLeastRecentlyUsedText(t *testing.T) {
	for name, c := range map[string]struct{ asked, wantParsed string }{
		"texts that just fit":            {"aaa bbb aaa bbb", "aaa bbb"},
		"the oldest goes":                {"aaa bbb ccc bbb aaa", "aaa bbb ccc aaa"},
		"use keeps a text":               {"aaa bbb aaa ccc aaa bbb", "aaa bbb ccc bbb"},
		"a long text displaces several":  {"aa bb cc dddd cc bb", "aa bb cc dddd bb"},
		"too long a text displaces none": {"aaa bbbbbbb bbbbbbb aaa", "aaa bbbbbbb bbbbbbb"},
	} {
		var parsed []string
		cache := newBodyCache(6, func(text string) parsedBody {
			parsed = append(parsed, text)
			return parsedBody{}
		})
		for text := range strings.FieldsSeq(c.asked) {
			cache.get(text)
		}
		if got := strings.Join(parsed, " "); got != c.wantParsed {
			t.Errorf("%s: parsed %q, want %q", name, got, c.wantParsed)
		}
	}
}

func TestCacheHoldsTwoBodiesAtTheLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("the input is large")
	}
	parses := 0
	cache := newBodyCache(bodies.maxBytes, func(string) parsedBody {
		parses++
		return parsedBody{}
	})
	before, after := strings.Repeat("a", 32<<20), strings.Repeat("b", 32<<20)
	for _, text := range []string{before, after, before, after} {
		cache.get(text)
	}
	if parses != 2 {
		t.Errorf("parsed %d times", parses)
	}
}

func TestConcurrentCallersParseATextOnce(t *testing.T) {
	const callers = 8
	var parses atomic.Int32
	var started, finished sync.WaitGroup
	started.Add(callers)
	cache := newBodyCache(100, func(string) parsedBody {
		parses.Add(1)
		started.Wait() // so that the others ask while this parse is under way
		return parsedBody{}
	})
	for range callers {
		finished.Go(func() {
			started.Done()
			cache.get("a")
		})
	}
	finished.Wait()
	if got := parses.Load(); got != 1 {
		t.Errorf("parsed %d times", got)
	}
}

func TestWriteOnlyTextIsNotCached(t *testing.T) {
	const plain = "{apiVersion: v1, kind: ConfigMap, metadata: {name: cached}}"
	for _, writeOnly := range []string{
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: canary}}",
		"{malformed: canary",
	} {
		source := Source{Body: new(plain), WriteOnlyBody: &writeOnly}
		_, _ = Build(source)
		_ = source.CheckSyntax()
	}
	if bodies.byText[plain] == nil {
		t.Error("yaml_body is not cached")
	}
	for text := range bodies.byText {
		if strings.Contains(text, "canary") {
			t.Errorf("the cache holds %q", text)
		}
	}
}
