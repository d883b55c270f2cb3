package queue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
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

// historyKey is where the job's history is kept.
func (d delivery) historyKey() string { return d.recordKey() + ".history" }

// history is what became of a job's earlier deliveries.
type history struct {
	Excused  int      `json:"excused"`   // those that were not tries
	FailedOn []string `json:"failed_on"` // the IDs of the workers whose tries failed
}

func (h history) excused() history { return history{h.Excused + 1, h.FailedOn} }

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
	var past history
	if d.count > 1 || d.Headers().Get(repeatHeader) != "" {
		record, err := w.lookUp(ctx, d.recordKey())
		if record != nil || err != nil {
			return record, err
		}
		text, err := w.lookUp(ctx, d.historyKey())
		if err != nil {
			return nil, err
		}
		_ = json.Unmarshal(text, &past) // none if absent
	}
	if w.passes(ctx, d, past) {
		// The server serves the oldest request first. Under half a request's life, the
		// delay soon leaves another worker's ahead of this one's.
		return nil, w.handBack(grace, d, past.excused(), w.ackWait/10)
	}

	result := Result{Job: d.job, Worker: w.name, Tries: d.count - past.Excused}
	if result.Tries > maxSilentTries {
		result.Tries, result.Error = maxSilentTries, "its workers died or lost the server while running it"
		return json.Marshal(result)
	}
	output, err := w.run(ctx, d)
	switch {
	case err == nil:
		result.Output = output
		w.rest.forget()
	case ctx.Err() != nil:
		return nil, w.handBack(grace, d, past.excused(), 0)
	case errors.As(err, new(WorkerError)):
		w.rest.begin(err, w.ackWait)
		w.notify(d, fmt.Sprintf("worker %s cannot run jobs, and leaves them to others for a while: %.500s", w.name, err))
		return nil, w.handBack(grace, d, past.excused(), 0)
	case result.Tries < maxTries:
		past.FailedOn = append(past.FailedOn, w.id)
		return nil, errors.Join(err, w.handBack(grace, d, past, w.ackWait/20))
	default:
		result.Error = cmp.Or(fmt.Sprintf("%.2000s", err), "no reason given")
		w.log.Printf("job %s has failed for good: %v", d.job, err)
	}
	return json.Marshal(result)
}

// passes reports whether the worker leaves a job to others: because of its version, because it rests,
// or because the job has failed here, which may be this machine's fault.
func (w *worker) passes(ctx context.Context, d delivery, past history) bool {
	if version := d.Headers().Get(versionHeader); version != w.version {
		w.notify(d, fmt.Sprintf("worker %s refuses the jobs of sweep %s: they need version %q and it is version %q", w.name, d.sweep, version, w.version))
		return true
	}
	resting, _ := w.rest.state()
	return resting > 0 || slices.Contains(past.FailedOn, w.id) && w.anotherCanTry(ctx, past.FailedOn)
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
	store, spec := &Store{conn: w.Conn, sweep: d.sweep}, bytes.NewBuffer(d.Data())
	if digest := d.Headers().Get(storedHeader); digest != "" {
		if err := store.download(ctx, Digest(digest), spec); err != nil {
			return nil, fmt.Errorf("downloading the job: %w", err)
		}
	}
	output, err = w.handler(ctx, spec.Bytes(), store)
	if err == nil && len(output) > MaxOutput {
		err = fmt.Errorf("the output of %d bytes is over the limit of %d", len(output), MaxOutput)
	}
	return output, err
}

// notify tells the submitter, and the log if it is news, why a job is not run here.
func (w *worker) notify(d delivery, notice string) {
	if last, _ := w.noticed.Swap(d.sweep, notice); last != notice {
		w.log.Print(notice)
	}
	_ = w.nats.Publish(noticeSubject(d.sweep), []byte(notice)) // the next occasion repeats it
}

// handBack returns the job to the queue with a new history.
func (w *worker) handBack(ctx context.Context, d delivery, h history, delay time.Duration) error {
	text, _ := json.Marshal(h) // a number and strings always encode
	if _, err := w.records.Put(ctx, d.historyKey(), text); err != nil {
		return err
	}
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
