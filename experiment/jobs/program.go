package jobs

import (
	"cmp"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/training"
)

// build is what tells one program from another. Tests change it.
type build struct{ sources, executable string }

func thisBuild() build { return build{vmsched.SourceVersion(), vmsched.Version()} }

// program identifies the code that decides what a config trains. In vmsched's own commands that is its
// source. Another program may bring a learner, a reward or features, but its executable also changes
// with much that no job uses, such as a heuristic. So its code is known by what it does in a probe.
// If that fails or does not repeat, the executable has to do.
func (p *Planner) program(c config.Config) string {
	b := cmp.Or(p.build, thisBuild())
	if b.sources == b.executable {
		return b.sources
	}
	c.Train.Seed = 1 // the seeds of a setting share a probe
	key := string(c.YAML())
	if known, found := p.programs.Load(key); found {
		return known.(string)
	}
	program := b.executable
	if first := p.probe(&c); first != "" && first == p.probe(&c) {
		program = b.sources + " " + first
	}
	p.programs.Store(key, program)
	return program
}

// probe returns "" for a config that cannot be trained. Its job will say why.
func (p *Planner) probe(c *config.Config) string {
	sim, err := p.Simulator(c)
	if err != nil {
		return ""
	}
	hash, err := training.Probe(training.Options{Config: c, Sim: sim, Registry: p.Registry})
	if err != nil {
		return ""
	}
	return hash
}
