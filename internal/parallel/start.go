package parallel

import "time"

// Start calls f on another goroutine, for a caller that may have to give up on it. The channel is closed when f
// has ended. From then on, result returns its error or raises its panic.
func Start(f func() error) (done <-chan struct{}, result func() error) {
	ended := make(chan struct{})
	var err, panicked error
	time.AfterFunc(0, func() {
		defer close(ended)
		panicked = Recover(func() error {
			err = f()
			return nil
		})
	})
	return ended, func() error {
		if panicked != nil {
			panic(panicked)
		}
		return err
	}
}
