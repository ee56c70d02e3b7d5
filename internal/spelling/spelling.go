// Package spelling finds what a mistyped name was meant to be.
package spelling

import "strings"

// Nearest returns the candidate that name is most likely a typing error for, or false if none is near enough.
// Letter case is never held against a candidate. Besides that, two names may be one edit apart if the longer has at
// least 3 characters, and two if it has 8. A candidate that equals name wins, and otherwise the first of the nearest.
func Nearest(name string, candidates []string) (string, bool) {
	const maxEdits = 2
	typed := []rune(strings.ToLower(name))
	nearest, fewest := "", maxEdits+1
	for _, candidate := range candidates {
		if candidate == name {
			return candidate, true
		}
		meant := []rune(strings.ToLower(candidate))
		longer, shorter := max(len(typed), len(meant)), min(len(typed), len(meant))
		if longer-shorter > maxEdits {
			continue
		}
		edits := distance(typed, meant)
		isNear := edits == 0 || (edits == 1 && longer >= 3) || (edits == maxEdits && longer >= 8)
		if isNear && edits < fewest {
			nearest, fewest = candidate, edits
		}
	}
	return nearest, fewest <= maxEdits
}

// distance counts the edits that turn a into b: a character added, removed or replaced, or two neighbours swapped.
func distance(a, b []rune) int {
	edits := make([][]int, len(a)+1) // edits[i][j] turns a[:i] into b[:j]
	for i := range edits {
		edits[i] = make([]int, len(b)+1)
		for j := range edits[i] {
			switch {
			case i == 0 || j == 0:
				edits[i][j] = i + j
			case a[i-1] == b[j-1]:
				edits[i][j] = edits[i-1][j-1]
			default:
				edits[i][j] = 1 + min(edits[i-1][j], edits[i][j-1], edits[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					edits[i][j] = min(edits[i][j], 1+edits[i-2][j-2])
				}
			}
		}
	}
	return edits[len(a)][len(b)]
}
