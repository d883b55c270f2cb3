package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Report is what a worker says of itself, for all its slots together.
type Report struct {
	Name    string  `json:"name"`
	Version string  `json:"version"`
	Slots   int     `json:"slots"`
	Running int     `json:"running"`           // jobs at this moment
	Busy    float64 `json:"busy"`              // share of the slots' time in use since the last report
	Done    int     `json:"done"`              // tries that succeeded
	Failed  int     `json:"failed"`            // tries that did not
	Trouble string  `json:"trouble,omitempty"` // its last WorkerError, if no job has succeeded since
}

// Status is a snapshot of the queue.
type Status struct {
	Waiting int            `json:"waiting"` // jobs that no worker has had yet
	Taken   int            `json:"taken"`   // jobs that are running or about to be tried again
	Sweeps  map[string]int `json:"sweeps"`  // the unfinished jobs of each sweep that has any
	Workers []Report       `json:"workers"` // by name
}

// Status asks the server for the state of the queue and the workers' latest reports.
func (c *Conn) Status(ctx context.Context) (Status, error) {
	// Info updates its receiver, so it gets handles that nothing else uses.
	jobs, err := c.js.Stream(ctx, jobStream)
	if err != nil {
		return Status{}, err
	}
	consumer, err := jobs.Consumer(ctx, jobConsumer)
	if err != nil {
		return Status{}, err
	}
	stream, err := jobs.Info(ctx, jetstream.WithSubjectFilter(jobPrefix+">"))
	if err != nil {
		return Status{}, err
	}
	info := consumer.CachedInfo()
	status := Status{Waiting: int(info.NumPending), Taken: info.NumAckPending, Sweeps: map[string]int{}}
	for subject := range stream.State.Subjects {
		sweep, _, _ := strings.Cut(strings.TrimPrefix(subject, jobPrefix), ".")
		status.Sweeps[printable(sweep)]++
	}
	reports, err := c.workers(ctx)
	status.Workers = slices.SortedFunc(maps.Values(reports), func(a, b Report) int { return cmp.Compare(a.Name, b.Name) })
	return status, err
}

// workers returns the latest reports, by worker ID.
func (c *Conn) workers(ctx context.Context) (map[string]Report, error) {
	watcher, err := c.reports.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return nil, err
	}
	defer func() { _ = watcher.Stop() }()
	latest := map[string]Report{}
	for entry := range watcher.Updates() {
		if entry == nil { // the end of what was there
			break
		}
		var r Report
		if json.Unmarshal(entry.Value(), &r) == nil {
			r.Name, r.Version, r.Trouble = printable(r.Name), printable(r.Version), printable(r.Trouble)
			latest[entry.Key()] = r
		}
	}
	return latest, ctx.Err()
}

// report publishes the worker's report. One that is lost is soon replaced.
func (w *worker) report(ctx context.Context) {
	r := w.meter.read(cap(w.free))
	r.Name, r.Version = w.name, w.version
	_, r.Trouble = w.rest.state()
	if data, err := json.Marshal(r); err == nil {
		_, _ = w.reports.Put(ctx, w.id, data)
	}
}

// meter measures how busy a worker is.
type meter struct {
	mu                    sync.Mutex
	running, done, failed int
	changed, lastRead     time.Time
	used                  time.Duration // slot time from lastRead to changed
}

func (m *meter) advance() {
	now := time.Now()
	m.used += time.Duration(m.running) * now.Sub(m.changed)
	m.changed = now
}

func (m *meter) start() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance()
	m.running++
}

func (m *meter) stop(succeeded bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance()
	m.running--
	if succeeded {
		m.done++
	} else {
		m.failed++
	}
}

func (m *meter) read(slots int) Report {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance()
	busy := m.used.Seconds() / max(m.changed.Sub(m.lastRead), 1).Seconds() / float64(slots)
	m.used, m.lastRead = 0, m.changed
	return Report{Slots: slots, Running: m.running, Busy: busy, Done: m.done, Failed: m.failed}
}
