package queue

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"
)

// A bundle leaves when its first result is bundleDelay old or it is bundleBytes
// large, which keeps it well under a server's default limit of 1 MB a message.
const (
	bundleDelay = 5 * time.Millisecond
	bundleBytes = 256 << 10
)

// recorded is a job whose result is recorded but has not reached its sweep.
type recorded struct {
	delivery
	record []byte
}

// bundle sends results to their sweeps until w.recorded is closed.
func (w *worker) bundle(ctx context.Context) {
	var sending sync.WaitGroup
	defer sending.Wait()
	for first := range w.recorded {
		for sweep, bundle := range w.gather(first) {
			sending.Go(func() { w.send(ctx, sweep, bundle) })
		}
	}
}

// gather returns, by sweep, first and the results that follow it closely.
func (w *worker) gather(first recorded) map[string][]recorded {
	bundles := map[string][]recorded{first.sweep: {first}}
	due := time.After(bundleDelay)
	for size := len(first.record); size < bundleBytes; {
		select {
		case next, ok := <-w.recorded:
			if !ok {
				return bundles
			}
			bundles[next.sweep] = append(bundles[next.sweep], next)
			size += len(next.record)
		case <-due:
			return bundles
		}
	}
	return bundles
}

// send publishes a bundle and only then acknowledges its jobs. Should either step
// fail, the jobs are delivered again and their records are sent once more.
func (w *worker) send(ctx context.Context, sweep string, bundle []recorded) {
	records := make([][]byte, len(bundle))
	for i, r := range bundle {
		records[i] = r.record
	}
	array := slices.Concat([]byte("["), bytes.Join(records, []byte(",")), []byte("]"))
	err := w.retry(ctx, func() error {
		_, err := w.js.Publish(ctx, resultSubject(sweep), array)
		return err
	})
	if err != nil {
		w.log.Printf("sweep %s did not take %d results: %v", sweep, len(bundle), err)
	}
	for _, r := range bundle {
		w.held.Delete(r.Subject())
		if err == nil {
			_ = r.Ack()
		}
	}
}
