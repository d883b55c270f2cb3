package queue

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A bundle leaves when its first result is bundleDelay old or it is bundleBytes
// large, which keeps it well under a server's default limit of 1 MB a message.
const (
	bundleDelay = 5 * time.Millisecond
	bundleBytes = 256 << 10
)

// finished is a job whose result has not yet reached its sweep.
type finished struct {
	delivery
	result []byte
}

// bundle sends results to their sweeps until w.finished is closed.
func (w *worker) bundle(ctx context.Context) {
	var sending sync.WaitGroup
	defer sending.Wait()
	for first := range w.finished {
		for sweep, bundle := range w.gather(first) {
			sending.Go(func() { w.send(ctx, sweep, bundle) })
		}
	}
}

// gather returns, by sweep, first and the results that follow it closely.
func (w *worker) gather(first finished) map[string][]finished {
	bundles := map[string][]finished{first.sweep: {first}}
	due := time.After(bundleDelay)
	for size := len(first.result); size < bundleBytes; {
		select {
		case next, ok := <-w.finished:
			if !ok {
				return bundles
			}
			bundles[next.sweep] = append(bundles[next.sweep], next)
			size += len(next.result)
		case <-due:
			return bundles
		}
	}
	return bundles
}

// send records and publishes a bundle, and only then acknowledges its jobs. Should
// a step fail, the jobs are delivered again and the steps repeated.
func (w *worker) send(ctx context.Context, sweep string, bundle []finished) {
	records, err := w.record(ctx, bundle)
	if err == nil {
		array := slices.Concat([]byte("["), bytes.Join(records, []byte(",")), []byte("]"))
		err = w.retry(ctx, func() error {
			_, err := w.js.Publish(ctx, resultSubject(sweep), array)
			return err
		})
	}
	if err != nil {
		w.log.Printf("sweep %s did not take %d results: %v", sweep, len(bundle), err)
	}
	for _, f := range bundle {
		w.held.Delete(f.Subject())
		if err == nil {
			_ = f.Ack()
		}
	}
}

// record stores the result of each job that has none, and returns those that count.
func (w *worker) record(ctx context.Context, bundle []finished) ([][]byte, error) {
	entries := make([]*nats.Msg, len(bundle))
	for i, f := range bundle {
		entries[i] = &nats.Msg{Subject: recordPrefix + f.recordKey(), Data: f.result}
	}
	existed, err := w.create(ctx, entries)
	if err != nil {
		return nil, err
	}
	records := make([][]byte, len(bundle))
	for i, f := range bundle {
		if records[i] = f.result; !existed[i] {
			continue
		}
		if records[i], err = w.lookUp(ctx, f.recordKey()); records[i] == nil {
			return nil, cmp.Or(err, fmt.Errorf("the record of job %s has vanished", f.job))
		}
	}
	return records, nil
}
