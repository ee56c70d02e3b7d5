// Package parallel runs work on several goroutines and brings their panics
// back to the caller, where the RPC layer turns them into diagnostics. A panic
// on a bare goroutine would end the process before any state is saved.
package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Panic is a recovered panic.
type Panic struct {
	Value any
	Stack []byte
}

func (p *Panic) Error() string {
	return fmt.Sprintf("internal error, please report it: %v\n\n%s", p.Value, p.Stack)
}

// Recover calls f and returns a panic in it as a *Panic.
func Recover(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Panic{Value: value, Stack: debug.Stack()}
		}
	}()
	return f()
}

// Each calls f for every item, at most limit at a time, and returns the errors
// in the items' order. One item's failure does not stop the others.
func Each[T any](limit int, items []T, f func(T) error) []error {
	results := make([]error, len(items))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(max(limit, 1), len(items)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				results[i] = Recover(func() error { return f(items[i]) })
			}
		})
	}
	workers.Wait()

	var errs []error
	for _, err := range results {
		if err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}
