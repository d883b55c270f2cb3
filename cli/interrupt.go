package cli

import (
	"context"
	"fmt"
	"time"
)

// grace is the time that interrupted work has to save its state.
const grace = 1500 * time.Millisecond

// Interruptible runs work under a context that Ctrl-C cancels. It returns soon after that even if work
// does not, so work must leave its files in order at every moment.
func Interruptible[T any](ctx context.Context, work func(context.Context) (T, error)) (T, error) {
	ctx, stop := UntilInterrupt(ctx)
	defer stop()
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := work(ctx)
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
	}
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(grace):
		return *new(T), fmt.Errorf("interrupted with no time to save; the work can go on from its last checkpoint (%w)", ctx.Err())
	}
}
