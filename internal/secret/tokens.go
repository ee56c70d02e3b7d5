package secret

import (
	"iter"
	"slices"
	"strings"
	"sync"
)

// These lengths are in bytes. What is longer than any token is data, such as a compressed file.
const (
	shortestEncoded = 12
	shortestToken   = 20
	longestToken    = 512
)

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// alphabet is a set of bytes.
type alphabet [256]bool

var (
	nameBytes   = alphabetOf("_.-")
	base64Bytes = alphabetOf("+/")
	randomBytes = alphabetOf("+/_-")
	plainBytes  = alphabetOf("")
)

func alphabetOf(marks string) (a alphabet) {
	for _, b := range []byte(alphanumerics + marks) {
		a[b] = true
	}
	return a
}

// runs yields the stretches of a text that are in an alphabet, and have at least some length.
func runs(text string, shortest int, in *alphabet) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for start := 0; start+shortest <= len(text); {
			end := start
			for end < len(text) && in[text[end]] {
				end++
			}
			if end-start >= shortest && !yield(Span{start, end}) {
				return
			}
			start = end + 1
		}
	}
}

// tokens finds the words that have a well-known prefix or are random, and base64 with a credential in it.
func tokens(f field) []Span {
	if len(f.text) < shortestToken {
		return nil
	}
	var spans []Span
	for run := range runs(f.text, shortestToken, &nameBytes) {
		if hasTokenPrefix(run.of(f.text)) {
			spans = append(spans, run)
		}
	}
	publicParts := sync.OnceValue(func() [][]int { return public.FindAllStringIndex(f.text, -1) })
	for run := range runs(f.text, shortestToken, &randomBytes) {
		for _, span := range randomIn(f, run) {
			isPublic := func(part []int) bool { return span.overlaps(Span{part[0], part[1]}) }
			if !hasPublicName(f.name) && !slices.ContainsFunc(publicParts(), isPublic) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

func hasTokenPrefix(word string) bool {
	return slices.ContainsFunc(tokenPrefixes, func(prefix string) bool {
		rest, found := strings.CutPrefix(word, prefix)
		return found && !isWords(rest)
	})
}

// isWords reports whether a text is like the rest of npm_config_registry or ASIA_PACIFIC_REGION.
func isWords(text string) bool {
	hasOneCase := text == strings.ToLower(text) || text == strings.ToUpper(text)
	return hasOneCase && strings.ContainsAny(text, "_-") && !strings.ContainsAny(text, "0123456789")
}

func hasPublicName(name string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return slices.Contains(publicWords, word) })
}

// randomIn judges a run as a whole, and failing that each part of it, such as a segment of a URL's path.
func randomIn(f field, run Span) []Span {
	word, padded := run.of(f.text), withPadding(f.text, run)
	if decoded := decodedText(word); decoded != "" {
		// What it decodes to may be a certificate or a sentence, or a private key or a password.
		if len(byRules(field{text: decoded, objects: f.objects, rules: f.rules})) > 0 {
			return []Span{padded}
		}
		return nil
	}
	if isRandom(word) {
		return []Span{padded}
	}
	var spans []Span
	for part := range runs(word, shortestToken, &plainBytes) {
		if isRandom(part.of(word)) {
			spans = append(spans, Span{run.Start + part.Start, run.Start + part.End})
		}
	}
	return spans
}

// withPadding extends a run over the equals signs that end base64.
func withPadding(text string, run Span) Span {
	rest := text[run.End:]
	run.End += min(2, len(rest)-len(strings.TrimLeft(rest, "=")))
	return run
}

// The classes of the bytes of a word.
const (
	mark = iota
	lower
	upper
	digit
)

func classOf(b byte) int {
	switch {
	case 'a' <= b && b <= 'z':
		return lower
	case 'A' <= b && b <= 'Z':
		return upper
	case '0' <= b && b <= '9':
		return digit
	default:
		return mark
	}
}

// isRandom reports whether a word goes from one class to another as often as chance does, and as no name does.
// Hexadecimal does not count, since digests, commits and ids are written in it.
func isRandom(word string) bool {
	if len(word) < shortestToken || len(word) > longestToken {
		return false
	}
	var counts [digit + 1]int
	changes, inWords, length, previous := 0, 0, 0, mark
	for i := range len(word) {
		class := classOf(word[i])
		counts[class]++
		startsWord := previous == upper && class == lower
		if class != previous && class != mark && previous != mark && !startsWord {
			changes++
		}
		if class != previous {
			length = 0
		}
		length, previous = length+1, class
		if class == lower && length >= 3 {
			inWords++
		}
	}
	if min(counts[lower], counts[upper])*8 < len(word) {
		isHex := strings.Trim(word, "0123456789abcdefABCDEF") == ""
		return counts[mark] == 0 && !isHex && changes*4 >= len(word)
	}
	hasFewWords := inWords*5 < len(word)
	return counts[mark]*5 < len(word) && (changes*3 >= len(word) || (hasFewWords && changes*5 >= len(word)))
}
