package queue

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// ackWait is short, to keep the tests quick.
const ackWait = time.Second

// gate is a handler whose jobs wait until it opens.
type gate struct {
	started atomic.Int64
	open    chan struct{}
}

func newGate() *gate { return &gate{open: make(chan struct{})} }

func (g *gate) handle(ctx context.Context, spec []byte, _ *Store) ([]byte, error) {
	g.started.Add(1)
	select {
	case <-g.open:
		return spec, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g *gate) has(n int64) func() bool { return func() bool { return g.started.Load() >= n } }

// encoded returns a result of job 0 as a worker records it.
func encoded(output string) []byte {
	data, _ := json.Marshal(Result{Job: "0", Output: []byte(output)})
	return data
}

func wantEchoes(t *testing.T, prefix string, results map[string]Result) {
	t.Helper()
	for id, r := range results {
		if string(r.Output) != prefix+id || r.Error != "" {
			t.Errorf("job %s%s: output %q, error %q", prefix, id, r.Output, r.Error)
		}
	}
}

func TestSweepsWithTheSameJobIDsGetOnlyTheirOwnBundledResults(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	crew(s, 48, echo)
	a, b := s.open("a"), s.open("b")
	waitA, waitB := s.submit(a, numbered("a", 600)), s.submit(b, numbered("b", 600))
	wantEchoes(t, "a", waitA())
	wantEchoes(t, "b", waitB())
	info, err := a.results.Info(t.Context())
	s.check(err)
	if info.State.Msgs >= 600 {
		t.Errorf("600 results came in %d messages", info.State.Msgs)
	}
}

func TestAWorkerHoldsAsManyJobsAsItHasSlotsForAsLongAsTheyTake(t *testing.T) {
	t.Parallel()
	s, g := newSite(t, ackWait), newGate()
	c := s.connect("v1")
	s.work(c, 3, g.handle)
	wait := s.submit(s.open("a"), numbered("", 10))
	s.await("three jobs", g.has(3))
	time.Sleep(2 * ackWait)

	status := s.status(c)
	if status.Waiting != 7 || status.Taken != 3 || !maps.Equal(status.Sweeps, map[string]int{"a": 10}) || len(status.Workers) != 1 {
		t.Fatalf("status %+v", status)
	}
	if r := status.Workers[0]; r.Slots != 3 || r.Running != 3 || r.Busy < 0.99 || r.Busy > 1.01 || r.Version != "v1" {
		t.Errorf("report %+v", r)
	}
	close(g.open)
	for _, r := range wait() {
		if r.Tries != 1 {
			t.Errorf("job %s took %d tries", r.Job, r.Tries)
		}
	}
}

func TestAJobRunTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	c, sweep := s.connect("v1"), s.open("a")
	w, d := &worker{Conn: c}, delivery{sweep: "a", job: "0"}
	for _, output := range []string{"first", "second"} {
		records, err := w.record(t.Context(), []finished{{d, encoded(output)}})
		s.check(err)
		_, err = c.js.Publish(t.Context(), resultSubject("a"), []byte("["+string(records[0])+"]"))
		s.check(err)
		var r Result
		if s.check(json.Unmarshal(records[0], &r)); string(r.Output) != "first" {
			t.Errorf("after the %s run the record is %q", output, r.Output)
		}
	}
	s.work(c, 1, echo)
	s.submit(sweep, numbered("", 2))()
}

func TestAResultRecordedByAWorkerThatDiedIsSentWithoutRunningAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	c := s.connect("v1")
	wait := s.submit(s.open("a"), numbered("", 1))
	m, err := c.consumer.Next()
	s.check(err)
	d, _ := parseDelivery(m)
	_, err = (&worker{Conn: c}).record(t.Context(), []finished{{d, encoded("kept")}})
	s.check(err)

	s.work(c, 1, newGate().handle)
	if r := wait()["0"]; string(r.Output) != "kept" {
		t.Errorf("result %+v", r)
	}
}

func TestJobsOfASilentWorkerGoToAnother(t *testing.T) {
	t.Parallel()
	s, g := newSite(t, ackWait), newGate()
	doomed := s.connect("v1")
	s.work(doomed, 2, g.handle)
	wait := s.submit(s.open("a"), numbered("", 5))
	s.await("two jobs", g.has(2))
	doomed.Close()
	s.work(s.connect("v1"), 2, echo)
	results := wait()
	wantEchoes(t, "", results)
	if results["0"].Tries != 2 {
		t.Errorf("result %+v, want a second try", results["0"])
	}
}

func TestStoppingAWorkerCostsItsJobNoTry(t *testing.T) {
	t.Parallel()
	s, g := newSite(t, ackWait), newGate()
	c := s.connect("v1")
	wait := s.submit(s.open("a"), numbered("", 1))
	for n := range int64(maxSilentTries + 1) {
		stop := s.work(c, 1, g.handle)
		s.await("the job", g.has(n+1))
		stop()
	}
	if workers := s.status(c).Workers; len(workers) != 0 {
		t.Errorf("stopped workers still show: %+v", workers)
	}
	s.work(c, 1, echo)
	if r := wait()["0"]; r.Tries != 1 || r.Error != "" {
		t.Errorf("result %+v", r)
	}
}

func TestFailingJobsAreReportedAndBlockNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	var failures, flakes atomic.Int64
	s.work(s.connect("v1"), 1, func(_ context.Context, spec []byte, _ *Store) ([]byte, error) {
		switch {
		case string(spec) == "0":
			failures.Add(1)
			return nil, errors.New("disk\x1b[2Jfull")
		case string(spec) == "1":
			panic("boom")
		case string(spec) == "2":
			return make([]byte, MaxOutput+1), nil
		case string(spec) == "3" && flakes.Add(1) < maxTries:
			return nil, errors.New("not yet")
		}
		return spec, nil
	})
	results := s.submit(s.open("a"), numbered("", 10))()
	for id, reason := range map[string]string{"0": "disk [2Jfull", "1": "panic: boom", "2": "over the limit"} {
		if r := results[id]; !strings.Contains(r.Error, reason) || r.Tries != maxTries {
			t.Errorf("result %+v, want %q", r, reason)
		}
		delete(results, id)
	}
	wantEchoes(t, "", results)
	if failures.Load() != maxTries {
		t.Errorf("the failing job ran %d times", failures.Load())
	}
}

func TestAJobThatKillsItsWorkersIsGivenUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	c := s.connect("v1")
	wait := s.submit(s.open("a"), numbered("", 1))
	for range maxSilentTries {
		m, err := c.consumer.Next()
		s.check(err)
		s.check(m.Nak()) // what a death leads to, without the wait
	}
	s.work(c, 1, echo)
	if r := wait()["0"]; !strings.Contains(r.Error, "died") {
		t.Errorf("result %+v", r)
	}
}

func TestAWorkerOfAnotherVersionRefusesAndSaysWhy(t *testing.T) {
	t.Parallel()
	s, g := newSite(t, ackWait), newGate()
	c := s.connect("v2")
	s.work(c, 2, g.handle)
	wait := s.submit(s.open("a"), numbered("", 1))
	s.await("more refusals than a job has tries", func() bool {
		info, err := c.jobs.Consumer(t.Context(), jobConsumer)
		return err == nil && info.CachedInfo().Delivered.Consumer > maxSilentTries
	})
	s.work(s.connect("v1"), 1, echo)
	wantEchoes(t, "", wait())
	if n := s.logged(`need version "v1" and it is version "v2"`); n != 2 || g.started.Load() != 0 {
		t.Errorf("%d notices, want the worker's and the submitter's; %d jobs run", n, g.started.Load())
	}
}

func TestASweepSurvivesARestartOfTheServer(t *testing.T) {
	t.Parallel()
	s, g := newSite(t, ackWait), newGate()
	s.work(s.connect("v1"), 4, g.handle)
	wait := s.submit(s.open("a"), numbered("", 20))
	s.await("four jobs", g.has(4))
	s.server.Stop()
	close(g.open)
	s.start()
	wantEchoes(t, "", wait())
}

func TestJobsThatTheServerLostAreQueuedAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait/2)
	sweep, c := s.open("a"), s.connect("v1")
	wait := s.submit(sweep, numbered("", 3))
	s.await("the jobs", func() bool { return s.status(c).Waiting == 3 })
	s.check(sweep.Withdraw(t.Context()))
	s.work(c, 1, echo)
	wantEchoes(t, "", wait())
}

func TestASecondSubmitterCarriesOnWithoutRepeatingWork(t *testing.T) {
	t.Parallel()
	s, g := newSite(t, 0), newGate()
	s.work(s.connect("v1"), 2, g.handle)
	jobs, died := numbered("", 10), errors.New("died")
	go func() { g.open <- struct{}{} }()
	if err := s.open("a").Run(t.Context(), jobs, func(Result) error { return died }); !errors.Is(err, died) {
		t.Fatal(err)
	}
	wait := s.submit(s.open("a"), jobs)
	time.Sleep(100 * time.Millisecond) // for it to offer the jobs that are still queued
	close(g.open)
	wantEchoes(t, "", wait())
	if n := g.started.Load(); n != 10 {
		t.Errorf("10 jobs ran %d times", n)
	}
}

func TestAFinishedJobThatIsQueuedAgainDoesNotRun(t *testing.T) {
	t.Parallel()
	s, g := newSite(t, ackWait), newGate()
	c, jobs := s.connect("v1"), numbered("", 3)
	close(g.open)
	s.work(c, 1, g.handle)
	s.submit(s.open("a"), jobs)()
	empty := func() bool { return len(s.status(c).Sweeps) == 0 }
	s.await("the acknowledgements", empty)
	s.check(s.open("a").submit(t.Context(), jobs))
	s.await("the second acknowledgements", empty)
	if n := g.started.Load(); n != 3 {
		t.Errorf("3 jobs ran %d times", n)
	}
}

func TestDeletingASweepLeavesNothingOfIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	c, sweep := s.connect("v1"), s.open("a")
	stop := s.work(c, 1, echo)
	s.submit(sweep, numbered("", 3))()
	stop()
	s.check(sweep.submit(t.Context(), numbered("", 5)))
	s.check(sweep.Delete(t.Context()))
	for info := range c.js.ListStreams(t.Context()).Info() {
		if name := info.Config.Name; strings.HasSuffix(name, "-a") || info.State.Msgs > 0 && name != "KV_"+reportBucket {
			t.Errorf("%s remains, with %d messages", name, info.State.Msgs)
		}
	}
}

func TestIDsThatCouldReachOtherSweepsAreRejected(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	c, sweep := s.connect("v1"), s.open("a")
	for _, id := range []string{"", ">", "*", "a.b", "../a", "a b", "a\n"} {
		if _, err := c.Open(t.Context(), id); err == nil {
			t.Errorf("opened sweep %q", id)
		}
		if err := sweep.Run(t.Context(), []Job{{ID: id}}, nil); err == nil {
			t.Errorf("ran job %q", id)
		}
	}
}
