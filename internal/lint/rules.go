//go:build ruleguard

// Package lint holds the project's own lint rules. golangci-lint reads this file through
// gocritic's ruleguard check; no build includes it.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

// mixedAndOr refuses a condition that leaves the reader to supply the precedence.
func mixedAndOr(m dsl.Matcher) {
	m.Match(`$_ && $_ || $_`, `$_ || $_ && $_`).
		Report(`&& is mixed with || without parentheses; name a part of the condition, or add them`)
}
