// Package report carries errors and warnings from where they are found to
// where they become diagnostics.
package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Topic is what several problems have in common. They are shown together:
// the summary, one line each, then the advice.
type Topic struct {
	Summary string
	Advice  string
}

// Errorf returns a problem on this topic.
func (t Topic) Errorf(format string, args ...any) *Problem {
	return &Problem{Topic: t, Err: fmt.Errorf(format, args...)}
}

// Argument is a place in the configuration. Never point at one that can hold
// a secret: Terraform prints the source of what is pointed at.
type Argument struct {
	Name string
	// Field is an argument of block number Block, if Name is a block.
	Block int
	Field string
}

// Problem is an error or a warning.
type Problem struct {
	Topic
	Argument Argument
	Err      error
}

func (p *Problem) Error() string { return p.Err.Error() }
func (p *Problem) Unwrap() error { return p.Err }

// At points the problem at an argument.
func (p *Problem) At(argument Argument) *Problem {
	p.Argument = argument
	return p
}

// Problems flattens joined errors. Those that have no topic get the fallback.
func Problems(err error, fallback Topic) []*Problem {
	var problem *Problem
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []*Problem
		for _, err := range joined.Unwrap() {
			all = append(all, Problems(err, fallback)...)
		}
		return all
	}
	switch {
	case err == nil:
		return nil
	case errors.As(err, &problem):
		return []*Problem{{Topic: problem.Topic, Argument: problem.Argument, Err: err}}
	default:
		return []*Problem{{Topic: fallback, Err: err}}
	}
}

// Warnings collects warnings from any number of goroutines.
type Warnings struct {
	mu   sync.Mutex
	list []*Problem
}

// Add records warnings.
func (w *Warnings) Add(problems ...*Problem) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.list = append(w.list, problems...)
}

// Addf records a warning on a topic.
func (w *Warnings) Addf(topic Topic, format string, args ...any) {
	w.Add(topic.Errorf(format, args...))
}

// All returns what has been recorded.
func (w *Warnings) All() []*Problem {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.list)
}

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
