package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Job is a piece of work.
type Job struct {
	// ID is unique in its sweep and made of letters, digits, '-' and '_'.
	// Whenever the sweep is run again, the same ID must mean the same work.
	ID string
	// Spec is what the worker's Handler receives.
	Spec []byte
}

// Result is the one outcome of a job that counts.
type Result struct {
	Job    string `json:"job"`
	Worker string `json:"worker"`
	Tries  int    `json:"tries"`
	Output []byte `json:"output,omitempty"`
	Error  string `json:"error,omitempty"` // why the last try failed, if none succeeded
}

// Sweep is one submitter's share of the queue: its jobs, results and files.
type Sweep struct {
	*Store
	results jetstream.Stream
	begun   bool // jobs may have been submitted before
}

var validID = regexp.MustCompile(`^[\w-]{1,128}$`)

func resultStream(sweep string) string  { return "vmsched-results-" + sweep }
func resultSubject(sweep string) string { return "vmsched.results." + sweep }
func noticeSubject(sweep string) string { return "vmsched.notices." + sweep }

// Open creates the sweep with this ID, or finds it as an earlier submitter left it.
func (c *Conn) Open(ctx context.Context, id string) (*Sweep, error) {
	if !validID.MatchString(id) {
		return nil, fmt.Errorf("%q cannot be the ID of a sweep", id)
	}
	s := &Sweep{Store: &Store{conn: c, sweep: id}}
	return s, c.retry(ctx, func() (err error) {
		s.results, err = c.js.Stream(ctx, resultStream(id))
		if s.begun = err == nil; errors.Is(err, jetstream.ErrStreamNotFound) {
			s.results, err = c.js.CreateStream(ctx, jetstream.StreamConfig{
				Name: resultStream(id), Subjects: []string{resultSubject(id)}, Replicas: c.replicas,
			})
		}
		if err == nil {
			_, err = c.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: s.bucket(), Replicas: c.replicas})
		}
		return err
	})
}

// Run queues the jobs that have no result yet and calls done once for every job,
// one call at a time, until all are done, done fails or ctx ends.
func (s *Sweep) Run(ctx context.Context, jobs []Job, done func(Result) error) error {
	open := make(map[string]bool, len(jobs))
	for _, job := range jobs {
		if !validID.MatchString(job.ID) || open[job.ID] {
			return fmt.Errorf("job ID %q is malformed or used twice", job.ID)
		}
		open[job.ID] = true
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	bundles, backlog, err := s.listen(ctx)
	if err != nil {
		return err
	}
	submit := func() error {
		return s.submit(ctx, slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { return !open[job.ID] }))
	}
	for read := uint64(0); len(open) > 0; read++ {
		if read == backlog { // what earlier runs finished is now known
			if err := submit(); err != nil {
				return err
			}
		}
		bundle, err := s.await(ctx, bundles, submit)
		if err != nil {
			return err
		}
		for _, result := range bundle {
			if !open[result.Job] {
				continue
			}
			delete(open, result.Job)
			result.Worker, result.Error = printable(result.Worker), printable(result.Error)
			if err := done(result); err != nil {
				return err
			}
		}
	}
	return nil
}

// await returns the next bundle. It resubmits after each long silence, because a
// server that loses power forgets what it had not yet written to disk.
func (s *Sweep) await(ctx context.Context, bundles <-chan []byte, resubmit func() error) (bundle []Result, err error) {
	for err == nil {
		select {
		case data := <-bundles:
			if err := json.Unmarshal(data, &bundle); err != nil {
				s.conn.log.Printf("ignoring a malformed result: %v", err)
				return nil, nil
			}
			return bundle, nil
		case <-time.After(3 * s.conn.ackWait):
			err = resubmit()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return nil, err
}

// listen follows the sweep's results from the first one, and logs each of the
// workers' notices once, until ctx ends. Backlog is the number of bundles so far.
func (s *Sweep) listen(ctx context.Context) (_ <-chan []byte, backlog uint64, _ error) {
	seen := map[string]bool{}
	notices, err := s.conn.nats.Subscribe(noticeSubject(s.sweep), func(m *nats.Msg) {
		if notice := string(m.Data); !seen[notice] {
			seen[notice] = true
			s.conn.log.Print(printable(notice))
		}
	})
	if err != nil {
		return nil, 0, err
	}
	context.AfterFunc(ctx, func() { _ = notices.Unsubscribe() })

	bundles := make(chan []byte)
	err = s.conn.retry(ctx, func() error {
		info, err := s.results.Info(ctx)
		if err != nil {
			return err
		}
		backlog = info.State.Msgs
		consumer, err := s.results.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
		if err != nil {
			return err
		}
		consuming, err := consumer.Consume(func(m jetstream.Msg) {
			select {
			case bundles <- m.Data():
			case <-ctx.Done():
			}
		})
		if err == nil {
			context.AfterFunc(ctx, consuming.Stop)
		}
		return err
	})
	return bundles, backlog, err
}

// submit queues those of the jobs that are not in the queue already.
func (s *Sweep) submit(ctx context.Context, jobs []Job) error {
	const window = 256 // jobs in flight: few enough not to hold up the workers' requests
	header := nats.Header{versionHeader: {s.conn.version}}
	if s.begun {
		header.Set(repeatHeader, "true")
	}
	s.begun = true
	for batch := range slices.Chunk(jobs, window) {
		messages := make([]*nats.Msg, len(batch))
		for i, job := range batch {
			messages[i] = &nats.Msg{Subject: jobPrefix + s.sweep + "." + job.ID, Header: header, Data: job.Spec}
		}
		if _, err := s.conn.create(ctx, messages); err != nil {
			return fmt.Errorf("queueing jobs: %w", err)
		}
	}
	return nil
}

// Withdraw takes the sweep's jobs off the queue. Those that are running finish,
// and all results are kept for the next Run.
func (s *Sweep) Withdraw(ctx context.Context) error {
	return s.conn.jobs.Purge(ctx, jetstream.WithPurgeSubject(jobPrefix+s.sweep+".>"))
}

// Delete removes all that the server holds of the sweep.
func (s *Sweep) Delete(ctx context.Context) error {
	records, err := s.conn.js.Stream(ctx, "KV_"+recordBucket)
	if err != nil {
		return err
	}
	return errors.Join(
		s.Withdraw(ctx),
		s.conn.js.DeleteStream(ctx, resultStream(s.sweep)),
		s.conn.js.DeleteObjectStore(ctx, s.bucket()),
		records.Purge(ctx, jetstream.WithPurgeSubject(recordPrefix+s.sweep+".>")),
	)
}

// printable keeps text from another machine from steering the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
