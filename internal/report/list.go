package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// FirstFew lists names, and counts those past the first few.
func FirstFew(names []string, few int) string {
	return FirstOf(names[:min(few, len(names))], len(names))
}

// FirstOf lists the first names of a total, and counts the rest.
func FirstOf(names []string, total int) string {
	text := strings.Join(names, ", ")
	if total > len(names) {
		text += fmt.Sprintf(" and %d more", total-len(names))
	}
	return text
}

// Join returns the problems as one error, or nil if there are none.
func Join(problems ...[]*Problem) error {
	var errs []error
	for _, problem := range slices.Concat(problems...) {
		errs = append(errs, problem)
	}
	return errors.Join(errs...)
}
