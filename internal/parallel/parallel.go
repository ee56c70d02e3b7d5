// Package parallel runs work on several goroutines. A worker's panic is raised
// again in the caller, so that no code on the way can mistake it for an error
// that it may ignore, and the RPC layer turns it into a diagnostic. A panic on
// a bare goroutine would end the process before any state is saved.
package parallel

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Panic is a recovered panic.
type Panic struct {
	Value any
	Stack []byte
}

func (p *Panic) Error() string {
	stack := strings.ReplaceAll("\n\n"+string(p.Stack), "\n", report.Break)
	return fmt.Sprintf("internal error, please report it: %v%s", p.Value, stack)
}

// Recover calls f and returns a panic in it as a *Panic.
func Recover(f func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Panic: // It was raised again from a worker, and has that worker's stack.
			err = value
		default:
			err = &Panic{Value: value, Stack: debug.Stack()}
		}
	}()
	return f()
}

// For calls f with every item and its index, at most limit at a time.
func For[T any](limit int, items []T, f func(int, T)) {
	panics := make([]error, len(items))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(max(limit, 1), len(items)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				panics[i] = Recover(func() error {
					f(int(i), items[i])
					return nil
				})
			}
		})
	}
	workers.Wait()
	if first := cmp.Or(panics...); first != nil {
		panic(first)
	}
}

// Map is For that returns a result for each item, in the items' order.
func Map[T, R any](limit int, items []T, f func(T) R) []R {
	results := make([]R, len(items))
	For(limit, items, func(i int, item T) { results[i] = f(item) })
	return results
}

// Each is Map for work that can only fail. It returns the errors, and one does not stop the other items.
func Each[T any](limit int, items []T, f func(T) error) []error {
	return slices.DeleteFunc(Map(limit, items, f), func(err error) bool { return err == nil })
}

// Collect is Map for work that can fail. It finishes all the items, and returns the first error beside all results.
func Collect[T, R any](limit int, items []T, f func(T) (R, error)) ([]R, error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	For(limit, items, func(i int, item T) { results[i], errs[i] = f(item) })
	return results, cmp.Or(errs...)
}

// Start calls f on another goroutine, for a caller that may have to give up on it. The channel is closed when f
// has ended. From then on, result returns its error or raises its panic.
func Start(f func() error) (done <-chan struct{}, result func() error) {
	ended := make(chan struct{})
	var err, panicked error
	go func() {
		defer close(ended)
		panicked = Recover(func() error {
			err = f()
			return nil
		})
	}()
	return ended, func() error {
		if panicked != nil {
			panic(panicked)
		}
		return err
	}
}

// GroupBy splits items into the groups that share a key, in the order in which the keys first appear.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, seen := index[key]; !seen {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], item)
	}
	return groups
}
