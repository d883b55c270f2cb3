package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/queue"
	"github.com/vmsched/vmsched/internal/settings"
)

// Trainer is a worker's side of the jobs that an Executor submits.
type Trainer struct {
	Registry experiment.Registry
	Dir      string // for files while they are needed; the caller removes it in the end
	Log      *log.Logger

	mu     sync.Mutex
	inputs []*inputs
}

// inputs is a directory of downloaded files. Jobs that need the same ones share it, so a worker
// downloads a sweep's trace once.
type inputs struct {
	files queue.Files
	dir   string
	users int
}

// intact reports whether the files are still there: systems clear their temporary directories.
func (in *inputs) intact() bool {
	for _, name := range append(slices.Collect(maps.Keys(in.files)), ".") {
		if _, err := os.Stat(filepath.Join(in.dir, name)); err != nil {
			return false
		}
	}
	return true
}

// Handle is a queue.Handler. It checks the job's config as train would, and lets it name no file
// but the job's own inputs.
func (t *Trainer) Handle(ctx context.Context, data []byte, store *queue.Store) ([]byte, error) {
	output, err := t.handle(ctx, data, store)
	if ofThisMachine(err) {
		return nil, queue.BlameWorker(err)
	}
	return output, err
}

// ofThisMachine reports whether an error comes from the operating system, as that of a full disk does.
func ofThisMachine(err error) bool {
	return errors.As(err, new(syscall.Errno)) || errors.Is(err, atomicfile.ErrBusy)
}

func (t *Trainer) handle(ctx context.Context, data []byte, store *queue.Store) ([]byte, error) {
	s, err := decodeSpec(data)
	if err != nil {
		return nil, fmt.Errorf("not a training job: %w", err)
	}
	layer, err := settings.Parse("the job's config", []byte(s.Config))
	if err != nil {
		return nil, err
	}
	in, err := t.acquire(ctx, store, s.Inputs)
	if err != nil {
		return nil, err
	}
	defer t.release(in)
	c, err := config.Load(t.Registry.Algorithms, layer.Within(in.dir))
	if err != nil {
		return nil, errors.New(err.Error()) // a file that the config names and the job lacks is not this machine's fault
	}
	for _, file := range c.Files() {
		if _, err := os.Stat(*file); err != nil {
			return nil, fmt.Errorf("the job lacks its file %s", filepath.Base(*file))
		}
	}
	dir, err := os.MkdirTemp(t.Dir, "run-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	began, what := time.Now(), fmt.Sprintf("%s with seed %d", c.Agent.Name, c.Train.Seed)
	t.Log.Printf("training %s for %d steps", what, c.Train.Steps)
	if err := jobs.Train(ctx, t.Registry, c, dir); err != nil {
		return nil, err
	}
	files, err := store.PutDir(ctx, dir)
	if err != nil {
		return nil, err
	}
	t.Log.Printf("finished %s in %.1f s", what, time.Since(began).Seconds())
	return json.Marshal(files)
}

// acquire returns a directory with the files. Before a download it drops those that no job uses.
func (t *Trainer) acquire(ctx context.Context, store *queue.Store, files queue.Files) (*inputs, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.IndexFunc(t.inputs, func(in *inputs) bool { return maps.Equal(in.files, files) && in.intact() }); at >= 0 {
		t.inputs[at].users++
		return t.inputs[at], nil
	}
	t.inputs = slices.DeleteFunc(t.inputs, func(in *inputs) bool { return in.users == 0 && os.RemoveAll(in.dir) == nil })
	if err := os.MkdirAll(t.Dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(t.Dir, "inputs-")
	if err != nil {
		return nil, err
	}
	if err := store.GetDir(ctx, files, dir); err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	in := &inputs{files: files, dir: dir, users: 1}
	t.inputs = append(t.inputs, in)
	return in, nil
}

func (t *Trainer) release(in *inputs) {
	t.mu.Lock()
	defer t.mu.Unlock()
	in.users--
}
