package queue

import (
	"bytes"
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
	stored  map[string]Digest // by job, the specs that are in the store
	begun   bool              // jobs may have been submitted before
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
	s := &Sweep{Store: &Store{conn: c, sweep: id}, stored: map[string]Digest{}}
	return s, c.retry(ctx, func() (err error) {
		if _, err := c.provide(ctx); err != nil {
			return err
		}
		s.results, s.begun, err = c.stream(ctx, resultsShare, jetstream.StreamConfig{Name: resultStream(id), Subjects: []string{resultSubject(id)}})
		if err != nil {
			return err
		}
		_, _, err = c.stream(ctx, filesShare, jetstream.StreamConfig{
			Name: s.stream(), Subjects: []string{s.prefix() + ">"}, MaxMsgsPerSubject: 1, AllowDirect: true,
		})
		return err
	})
}

// Lost reports whether the server answers and lacks the queue or a part of the sweep, as one does
// that has come back with an empty store. What is left to do then needs a new sweep.
func (s *Sweep) Lost(ctx context.Context) bool {
	_, errQueue := s.conn.js.Consumer(ctx, jobStream, jobConsumer)
	if errQueue != nil {
		return errors.Is(errQueue, jetstream.ErrStreamNotFound) || errors.Is(errQueue, jetstream.ErrConsumerNotFound)
	}
	return slices.ContainsFunc([]string{resultStream(s.sweep), s.stream()}, func(name string) bool {
		_, err := s.conn.js.Stream(ctx, name)
		return errors.Is(err, jetstream.ErrStreamNotFound)
	})
}

// ErrLost ends a Run for which Lost has become true.
var ErrLost = errors.New("the server has lost the sweep")

// Run queues the jobs that have no result yet and calls done once for every job,
// one call at a time, until all are done, done fails, the sweep is lost or ctx ends.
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
	const checksPerResubmission = 12
	for check := 1; err == nil; check++ {
		select {
		case data := <-bundles:
			if err := json.Unmarshal(data, &bundle); err != nil {
				s.conn.log.Printf("ignoring a malformed result: %v", err)
				return nil, nil
			}
			return bundle, nil
		case <-time.After(s.conn.ackWait / 4):
			if s.conn.nats.IsConnected() && s.Lost(ctx) {
				return nil, ErrLost
			}
			if check%checksPerResubmission == 0 {
				err = resubmit()
			}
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
	var messages []*nats.Msg
	size := 0
	for i, job := range jobs {
		m, err := s.message(ctx, job)
		if err != nil {
			return fmt.Errorf("queueing job %s: %w", job.ID, err)
		}
		messages = append(messages, m)
		size += len(m.Data)
		if len(messages) < window && size < chunksAtOnce*chunkSize/2 && i < len(jobs)-1 {
			continue
		}
		if _, err := s.conn.create(ctx, messages); err != nil {
			return fmt.Errorf("queueing jobs: %w", err)
		}
		messages, size = nil, 0
	}
	s.begun = true
	return nil
}

// message returns a job as it lies in the queue. A large spec goes into the store.
func (s *Sweep) message(ctx context.Context, job Job) (*nats.Msg, error) {
	const largestInline = 16 << 10
	m := nats.NewMsg(jobPrefix + s.sweep + "." + job.ID)
	m.Header.Set(versionHeader, s.conn.version)
	if s.begun {
		m.Header.Set(repeatHeader, "true")
	}
	if len(job.Spec) <= largestInline {
		m.Data = job.Spec
		return m, nil
	}
	var err error
	if s.stored[job.ID] == "" {
		s.stored[job.ID], err = s.upload(ctx, bytes.NewReader(job.Spec), int64(len(job.Spec)))
	}
	m.Header.Set(storedHeader, string(s.stored[job.ID]))
	return m, err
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
		s.conn.js.DeleteStream(ctx, s.stream()),
		records.Purge(ctx, jetstream.WithPurgeSubject(recordPrefix+s.sweep+".>")),
	)
}

// printable keeps text from another machine from steering the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
