package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/queue"
	"github.com/vmsched/vmsched/internal/queue/server"
)

var (
	registry = experiment.Builtin()
	silent   = log.New(io.Discard, "", 0)
)

// start starts a server and a worker with the handler, and returns an executor that uses them.
func start(t *testing.T, handler queue.Handler) Executor {
	s := envtest.Must(server.Start(server.Options{Listen: "127.0.0.1:0", Dir: t.TempDir()}))(t)
	t.Cleanup(s.Stop)
	conn := envtest.Must(queue.Connect(t.Context(), s.URL(), queue.Options{AckWait: 2 * time.Second, Log: silent}))(t)
	t.Cleanup(conn.Close)
	var worker sync.WaitGroup
	worker.Go(func() { _ = conn.Work(t.Context(), 2, handler) })
	t.Cleanup(worker.Wait)
	return Executor{conn, io.Discard}
}

func newJob(t *testing.T, assignments ...string) jobs.Job {
	tiny := []string{"trace.vms=9000", "agent.name=a2c", "train={steps: 5000, validations: 1, validation_episodes: 10}"}
	layers := envtest.Must(config.Layers([]string{"recovering"}, append(tiny, assignments...)...))(t)
	c := envtest.Must(config.Load(registry.Algorithms, layers...))(t)
	return envtest.Must((&jobs.Planner{Registry: registry}).Job("job", c))(t)
}

func write(t *testing.T, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryFileOfAConfigTravelsAndThePolicyIsTheLocalOne(t *testing.T) {
	t.Parallel()
	files, local, remote := t.TempDir(), t.TempDir(), t.TempDir()
	var requests strings.Builder
	if err := errors.Join(
		trace.Synthesize(7, 9000).Write(&requests, trace.RowForm),
		jobs.Train(t.Context(), registry, newJob(t).Config, filepath.Join(files, "first")),
	); err != nil {
		t.Fatal(err)
	}
	job := newJob(t,
		"trace.path="+write(t, filepath.Join(files, "my trace.csv"), requests.String()),
		"cluster_args.nodes="+write(t, filepath.Join(files, "nodes.csv"), "cpu,mem,count\n80,180,2\n96,192,2\n"),
		"cluster_args.power.profile="+write(t, filepath.Join(files, "power.csv"), string(envtest.Must(os.ReadFile("../../../energy/testdata/profile.csv"))(t))),
		"train.init="+filepath.Join(files, "first"))
	if err := jobs.Train(t.Context(), registry, job.Config, local); err != nil {
		t.Fatal(err)
	}

	trainer := &Trainer{Registry: registry, Dir: t.TempDir(), Log: silent}
	executor := start(t, func(ctx context.Context, data []byte, store *queue.Store) ([]byte, error) {
		if err := os.RemoveAll(files); err != nil { // as on another machine
			return nil, err
		}
		return trainer.Handle(ctx, data, store)
	})
	if err := jobs.Run(t.Context(), executor, []jobs.Job{job}, remote, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{experiment.PolicyFile, training.ConfigFile, training.BaselinesFile} {
		want := envtest.Must(os.ReadFile(filepath.Join(local, name)))(t)
		if got := envtest.Must(os.ReadFile(filepath.Join(remote, job.Name, name)))(t); string(got) != string(want) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestAJobCannotNameAFileOutsideItsDirectory(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	trainer := &Trainer{Registry: registry, Dir: parent, Log: silent}
	store := envtest.Must(start(t, nil).Conn.Open(t.Context(), "test"))(t).Store
	outside := write(t, filepath.Join(parent, "outside.csv"), "cpu,mem\n80,180\n")
	refused := func(s spec, why string) {
		if _, err := trainer.Handle(t.Context(), envtest.Must(s.encode())(t), store); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%+v: %v", s, err)
		}
	}
	for _, path := range []string{outside, "../outside.csv"} {
		for _, form := range []string{
			"trace: %q", "train.init: %q", "eval.file: %q", "cluster_args.nodes: %q", "cluster_args.power.profile: %q",
			"cluster_args.groups: [{cpu: 1, mem: 1, power: {profile: %q}}]",
		} {
			refused(spec{Config: fmt.Sprintf(form, path)}, "is outside the directory")
		}
		refused(spec{Inputs: queue.Files{path: envtest.Must(store.Put(t.Context(), outside))(t)}}, "not a path inside")
	}
	refused(spec{Config: "command: ls"}, "unknown key")
}

func TestABadResultFailsItsJobAndLeavesNoFile(t *testing.T) {
	t.Parallel()
	notJSON := write(t, filepath.Join(t.TempDir(), "text"), "text")
	for why, names := range map[string][]string{
		"not a path inside": {training.SummaryFile, experiment.PolicyFile, "../../escaped"},
		"has no policy":     {training.SummaryFile},
		"invalid character": {training.SummaryFile, experiment.PolicyFile},
	} {
		executor := start(t, func(ctx context.Context, _ []byte, store *queue.Store) ([]byte, error) {
			digest, err := store.Put(ctx, notJSON)
			files := queue.Files{}
			for _, name := range names {
				files[name] = digest
			}
			output, _ := json.Marshal(files)
			return output, err
		})
		parent := t.TempDir()
		err := jobs.Run(t.Context(), executor, []jobs.Job{newJob(t)}, envtest.Must(os.MkdirTemp(parent, ""))(t), io.Discard)
		if failures, _ := errors.AsType[jobs.Failures](err); len(failures) != 1 || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %s", err, why)
		}
		top, below := envtest.Must(os.ReadDir(parent))(t), envtest.Must(filepath.Glob(filepath.Join(parent, "*", "*")))(t)
		if len(top) != 1 || len(below) != 0 {
			t.Errorf("it left %v and %v", top, below)
		}
	}
}

func TestAWorkerKeepsInputsUntilOthersReplaceThem(t *testing.T) {
	t.Parallel()
	trainer := &Trainer{Dir: t.TempDir()}
	store := envtest.Must(start(t, nil).Conn.Open(t.Context(), "test"))(t).Store
	digest := envtest.Must(store.Put(t.Context(), "spec.go"))(t)
	acquire := func(name string) *inputs {
		return envtest.Must(trainer.acquire(t.Context(), store, queue.Files{name: digest}))(t)
	}
	exists := func(in *inputs) bool { _, err := os.Stat(in.dir); return err == nil }
	a := acquire("a")
	trainer.release(a)
	if again, b := acquire("a"), acquire("b"); again != a || !exists(a) || !exists(b) {
		t.Fatal("inputs in use were downloaded again or dropped")
	}
	trainer.release(a)
	if acquire("c"); exists(a) {
		t.Error("unused inputs stay")
	}
}

func TestASweepFinishesOnAServerThatCameBackEmpty(t *testing.T) {
	t.Parallel()
	options := server.Options{Listen: "127.0.0.1:0", Dir: t.TempDir()}
	s := envtest.Must(server.Start(options))(t)
	t.Cleanup(func() { s.Stop() })
	connect := func() *queue.Conn {
		conn := envtest.Must(queue.Connect(t.Context(), s.URL(), queue.Options{AckWait: 2 * time.Second, Log: silent}))(t)
		t.Cleanup(conn.Close)
		return conn
	}
	submitter, conn := connect(), connect()
	var requests, log strings.Builder
	envtest.Must(0, trace.Synthesize(7, 9000).Write(&requests, trace.RowForm))(t)
	file := "trace.path=" + write(t, filepath.Join(t.TempDir(), "t.csv"), requests.String())
	list := []jobs.Job{newJob(t, file), newJob(t, file, "train.seed=2"), newJob(t, file, "train.seed=3")}

	var started atomic.Int64
	second, restarted := make(chan struct{}), make(chan struct{})
	var worker sync.WaitGroup
	t.Cleanup(worker.Wait)
	worker.Go(func() {
		_ = conn.Work(t.Context(), 1, func(ctx context.Context, data []byte, store *queue.Store) ([]byte, error) {
			if started.Add(1) == 2 {
				close(second)
				<-restarted
			}
			return (&Trainer{Registry: registry, Dir: t.TempDir(), Log: silent}).Handle(ctx, data, store)
		})
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	out, ended := t.TempDir(), make(chan error)
	go func() { ended <- jobs.Run(ctx, Executor{submitter, &log}, list, out, io.Discard) }()
	<-second
	options.Listen, options.Dir = strings.TrimPrefix(s.URL(), "nats://"), t.TempDir()
	s.Stop()
	s = envtest.Must(server.Start(options))(t)
	close(restarted)
	if err := <-ended; err != nil || !strings.Contains(log.String(), "submitted again") {
		t.Fatalf("got %v and the log:\n%s", err, &log)
	}
	for _, job := range list {
		envtest.Must(job.Summary(out))(t)
	}
}

func TestOnlyTheMachinesOwnErrorsAreBlamedOnTheWorker(t *testing.T) {
	t.Parallel()
	store := envtest.Must(start(t, nil).Conn.Open(t.Context(), "test"))(t).Store
	blamed := func(dir, config string) bool {
		_, err := (&Trainer{Registry: registry, Dir: dir, Log: silent}).Handle(t.Context(), envtest.Must(spec{Config: config}.encode())(t), store)
		if err == nil {
			t.Errorf("%s ran in %s", config, dir)
		}
		return errors.As(err, new(queue.WorkerError))
	}
	if notADirectory := write(t, filepath.Join(t.TempDir(), "file"), ""); !blamed(notADirectory, "N: 1") {
		t.Error("a directory that cannot be written costs the job a try")
	}
	for _, config := range []string{"trace: absent.csv", "cluster_args.nodes: absent.csv", "trace.vms: 20"} {
		if blamed(t.TempDir(), config) {
			t.Errorf("%s is blamed on the worker", config)
		}
	}
	if runtime.GOOS == "linux" && !ofThisMachine(atomicfile.Write("/dev/full", []byte("policy"))) {
		t.Error("a full disk costs the job a try")
	}
}
