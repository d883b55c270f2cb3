package jobs

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/env/trace/catalog"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/settings"
)

// Planner makes jobs, and runs them on this machine. It reads each trace once. It is safe for
// concurrent use.
type Planner struct {
	Registry experiment.Registry
	Slots    int       // the jobs that run at once; 0 means one for each core
	Log      io.Writer // for warnings; it may be nil

	build    build    // if zero, this one
	programs sync.Map // by config

	mu     sync.Mutex
	traces map[string]source // by their settings
}

type source struct {
	trace  *trace.Trace
	digest string
}

func (p *Planner) source(t config.Trace) (source, error) {
	t.Load = 1
	key := string(settings.Encode(t))
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.traces[key]; !known {
		read, err := t.Read()
		if err != nil {
			return source{}, err
		}
		if p.traces == nil {
			p.traces = map[string]source{}
		}
		p.traces[key] = source{read, read.Digest()}
	}
	return p.traces[key], nil
}

// Simulator is c.Simulator, without reading the trace again.
func (p *Planner) Simulator(c *config.Config) (*env.Simulator, error) {
	s, err := p.source(c.Trace)
	if err != nil {
		return nil, err
	}
	return c.SimulatorOn(s.trace)
}

// Job returns the job that trains with a config. Its name begins with a safe form of label. In its
// own copy of the config, each of Files is a plain file, and the eval section is the default.
func (p *Planner) Job(label string, c *config.Config) (Job, error) {
	s, err := p.source(c.Trace)
	if err != nil {
		return Job{}, err
	}
	own := *c
	own.Eval = config.Default().Eval
	if c.Train.Init != "" {
		own.Train.Init = settings.Path(experiment.PolicyPath(string(c.Train.Init)))
	}
	if c.Trace.Path != "" {
		path, err := catalog.Resolve(string(c.Trace.Path))
		if err != nil {
			return Job{}, err
		}
		own.Trace.Path = settings.Name(path)
	}
	key, err := keyOf(own, s, p.program(own))
	return Job{Name: safeName(label) + "-" + key[:min(len(key), 10)], Key: key, Config: &own}, err
}

func keyOf(c config.Config, s source, program string) (string, error) {
	c.Trace, c.Train.CheckpointSeconds = config.Trace{Load: c.Trace.Load, Inflate: c.Trace.Inflate}, 0
	for _, path := range c.Files() {
		content, err := os.ReadFile(*path)
		if err != nil {
			return "", err
		}
		defer func(original string) { *path = original }(*path) // a list is shared with the caller's config
		*path = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(c.YAML(), "%s %s %q", program, s.digest, s.trace.Name))), nil
}
