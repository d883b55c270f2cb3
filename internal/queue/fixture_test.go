package queue

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vmsched/vmsched/internal/queue/server"
)

// site is a server on loopback and the log of all its clients.
type site struct {
	testing.TB
	server  *server.Server
	options server.Options
	ackWait time.Duration

	mu  sync.Mutex
	log strings.Builder
}

func newSite(tb testing.TB, ackWait time.Duration) *site {
	s := &site{TB: tb, ackWait: ackWait, options: server.Options{Listen: "127.0.0.1:0", Dir: tb.TempDir()}}
	s.start()
	s.options.Listen = strings.TrimPrefix(s.server.URL(), "nats://")
	tb.Cleanup(func() { s.server.Stop() })
	return s
}

func (s *site) start() {
	var err error
	s.server, err = server.Start(s.options)
	s.check(err)
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *site) logged(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Count(s.log.String(), text)
}

func (s *site) connect(version string) *Conn {
	c, err := Connect(s.Context(), s.options.Listen, Options{Version: version, AckWait: s.ackWait, Log: log.New(s, "", 0)})
	s.check(err)
	s.Cleanup(c.Close)
	return c
}

// work starts a worker and returns a function that stops it.
func (s *site) work(c *Conn, slots int, handler Handler) (stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = c.Work(ctx, slots, handler) })
	stop = func() { cancel(); running.Wait() }
	s.Cleanup(stop)
	return stop
}

func (s *site) open(id string) *Sweep {
	sweep, err := s.connect("v1").Open(s.Context(), id)
	s.check(err)
	return sweep
}

// submit runs jobs in the background. The function that it returns waits for their
// results, by job, and fails unless there is exactly one for each.
func (s *site) submit(sweep *Sweep, jobs []Job) func() map[string]Result {
	results, calls, ended := map[string]Result{}, 0, make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
		defer cancel()
		ended <- sweep.Run(ctx, jobs, func(r Result) error {
			results[r.Job] = r
			calls++
			return nil
		})
	}()
	return func() map[string]Result {
		s.Helper()
		s.check(<-ended)
		if calls != len(jobs) || len(results) != len(jobs) {
			s.Fatalf("%d results of %d different jobs, want %d", calls, len(results), len(jobs))
		}
		return results
	}
}

func (s *site) status(c *Conn) Status {
	status, err := c.Status(s.Context())
	s.check(err)
	return status
}

func (s *site) await(what string, happened func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("still waiting for %s", what)
		}
	}
}

// numbered returns jobs 0 to n-1, each with prefix and its number as the spec.
func numbered(prefix string, n int) []Job {
	jobs := make([]Job, n)
	for i := range jobs {
		jobs[i] = Job{ID: fmt.Sprint(i), Spec: fmt.Append([]byte(prefix), i)}
	}
	return jobs
}

func echo(_ context.Context, spec []byte, _ *Store) ([]byte, error) { return spec, nil }
