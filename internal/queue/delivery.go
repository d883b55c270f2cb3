package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// maxTries is the try whose error is final.
	maxTries = 3
	// maxSilentTries is how often a job may start and never be heard of again. It
	// is higher than maxTries because the job is seldom to blame.
	maxSilentTries = 5
)

// delivery is one arrival of a job at a worker.
type delivery struct {
	jetstream.Msg
	sweep, job string
	count      int // how often the server has delivered the job, this time included
}

func parseDelivery(m jetstream.Msg) (delivery, bool) {
	sweep, job, _ := strings.Cut(strings.TrimPrefix(m.Subject(), jobPrefix), ".")
	metadata, err := m.Metadata()
	if err != nil || !validID.MatchString(sweep) || !validID.MatchString(job) {
		return delivery{}, false
	}
	return delivery{m, sweep, job, int(metadata.NumDelivered)}, true
}

// recordKey is where the job's result is recorded.
func (d delivery) recordKey() string { return d.sweep + "." + d.job }

// excusedKey is where the deliveries that were not tries are counted.
func (d delivery) excusedKey() string { return d.recordKey() + ".excused" }

// handle sees a delivery through until its slot is free. The bookkeeping of a
// finished job comes later, so that the next job does not wait for it.
func (w *worker) handle(ctx, grace context.Context, m jetstream.Msg) {
	defer w.release(1)
	d, ok := parseDelivery(m)
	if !ok {
		w.log.Printf("dropping a message on %q, which is not a job", m.Subject())
		_ = m.Term()
		return
	}
	if _, running := w.held.LoadOrStore(d.Subject(), m); running {
		return
	}
	result, err := w.settle(ctx, grace, d)
	if result != nil {
		w.finished <- finished{d, result}
		return
	}
	w.held.Delete(d.Subject())
	if err != nil && ctx.Err() == nil {
		w.log.Printf("job %s goes back to the queue: %v", d.job, err)
	}
}

// settle returns the job's Result as JSON, running the job unless it has a record.
// It returns nil if the job is to be delivered again.
func (w *worker) settle(ctx, grace context.Context, d delivery) ([]byte, error) {
	excused := 0
	if d.count > 1 || d.Headers().Get(repeatHeader) != "" {
		record, err := w.lookUp(ctx, d.recordKey())
		if record != nil || err != nil {
			return record, err
		}
		count, err := w.lookUp(ctx, d.excusedKey())
		if err != nil {
			return nil, err
		}
		excused, _ = strconv.Atoi(string(count)) // none if absent
	}
	if version := d.Headers().Get(versionHeader); version != w.version {
		w.refuse(d, version)
		// The server serves the oldest request first. Under half a request's life, the
		// delay soon leaves another worker's ahead of this one's.
		return nil, w.excuse(grace, d, excused, w.ackWait/10)
	}

	result := Result{Job: d.job, Worker: w.name, Tries: d.count - excused}
	if result.Tries > maxSilentTries {
		result.Tries, result.Error = maxSilentTries, "its workers died or lost the server while running it"
		return json.Marshal(result)
	}
	output, err := w.run(ctx, d)
	switch {
	case err == nil:
		result.Output = output
	case ctx.Err() != nil:
		return nil, w.excuse(grace, d, excused, 0)
	case result.Tries < maxTries:
		return nil, errors.Join(err, w.handBack(d, w.ackWait/20))
	default:
		result.Error = cmp.Or(fmt.Sprintf("%.2000s", err), "no reason given")
		w.log.Printf("job %s has failed for good: %v", d.job, err)
	}
	return json.Marshal(result)
}

// run calls the handler, turning a panic into an error.
func (w *worker) run(ctx context.Context, d delivery) (output []byte, err error) {
	w.meter.start()
	defer func() {
		if cause := recover(); cause != nil {
			w.log.Printf("job %s panicked: %v\n%s", d.job, cause, debug.Stack())
			err = fmt.Errorf("panic: %v", cause)
		}
		w.meter.stop(err == nil)
	}()
	output, err = w.handler(ctx, d.Data(), &Store{conn: w.Conn, sweep: d.sweep})
	if err == nil && len(output) > MaxOutput {
		err = fmt.Errorf("the output of %d bytes is over the limit of %d", len(output), MaxOutput)
	}
	return output, err
}

// refuse tells the submitter, and once a sweep the log, why the job is not run here.
func (w *worker) refuse(d delivery, version string) {
	notice := fmt.Sprintf("worker %s refuses the jobs of sweep %s: they need version %q and it is version %q",
		w.name, d.sweep, version, w.version)
	if _, logged := w.refused.LoadOrStore(d.sweep, true); !logged {
		w.log.Print(notice)
	}
	_ = w.nats.Publish(noticeSubject(d.sweep), []byte(notice)) // the next refusal repeats it
}

// excuse hands the job back without using up one of its tries.
func (w *worker) excuse(ctx context.Context, d delivery, excused int, delay time.Duration) error {
	if _, err := w.records.PutString(ctx, d.excusedKey(), strconv.Itoa(excused+1)); err != nil {
		return err
	}
	return w.handBack(d, delay)
}

func (w *worker) handBack(d delivery, delay time.Duration) error {
	w.held.Delete(d.Subject()) // or the next pulse would prolong the delay
	return d.NakWithDelay(delay)
}

// lookUp returns the value of a key among the records, or nil if it has none.
func (w *worker) lookUp(ctx context.Context, key string) (value []byte, err error) {
	err = w.retry(ctx, func() error {
		entry, err := w.records.Get(ctx, key)
		if err == nil {
			value = entry.Value()
		} else if errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil
		}
		return err
	})
	return value, err
}
