package training

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/safetensors"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/policy"
)

const (
	checkpointFormat  = "vmsched-checkpoint"
	checkpointVersion = "2"   // version 1 is read too: the learners complete what it lacks
	runKey            = "run" // the metadata that holds a checkpoint value as JSON
	policyTensor      = "policy"
)

// ErrCheckpoint matches the error of a run whose directory has files, but no checkpoint that can be read.
var ErrCheckpoint = errors.New("the run has no usable checkpoint")

// unusable is an ErrCheckpoint in other words.
type unusable struct{ error }

func (u unusable) Unwrap() []error { return []error{u.error, ErrCheckpoint} }

// checkpoint is the state of a run, apart from the learner's. Every other file can be made from it.
type checkpoint struct {
	Identity  identity   `json:"identity"`
	Steps     int64      `json:"steps"`
	Seconds   float64    `json:"seconds"`
	Baselines []Baseline `json:"baselines"`
	Curve     []Point    `json:"curve"`
	Best      int        `json:"best"`                // the point of the exported policy
	Rescored  *float64   `json:"rescored,omitempty"`  // its score, if a later version has validated it again
	Inherited bool       `json:"inherited,omitempty"` // another version began the run
	Finished  bool       `json:"finished"`

	policy []byte // the exported policy's file
}

// identity is what a run must keep when it is resumed.
type identity struct {
	Config    string `json:"config"`
	Trace     string `json:"trace"`
	TraceName string `json:"trace_name"`
	Init      string `json:"init"`
	Program   string `json:"program"`
}

// save writes the checkpoint. A run that has not begun, or has finished, needs no learner.
func (r *run) save(learner agents.Learner) error {
	state := &archive{tensors: map[string]safetensors.Tensor{policyTensor: safetensors.Bytes(r.policy)}}
	if learner != nil {
		learner.Sync(state)
	}
	r.Seconds = r.elapsed()
	text, err := json.Marshal(r.checkpoint)
	if err = errors.Join(err, state.err); err != nil {
		return fmt.Errorf("cannot save the run: %w", err)
	}
	file := safetensors.File{Tensors: state.tensors, Metadata: map[string]string{"format": checkpointFormat, "version": checkpointVersion, runKey: string(text)}}
	file.Seal(runKey)
	return r.write(checkpointFile, file.Encode())
}

func decodeCheckpoint(data []byte) (c checkpoint, learner *archive, err error) {
	file, err := safetensors.Decode(data)
	switch {
	case err != nil:
		return c, nil, err
	case file.Metadata["format"] != checkpointFormat:
		return c, nil, errors.New("not a vmsched checkpoint")
	case file.Metadata["version"] != checkpointVersion && file.Metadata["version"] != "1":
		return c, nil, fmt.Errorf("it has format version %.20q and this vmsched reads up to version %s: use a newer vmsched", file.Metadata["version"], checkpointVersion)
	}
	if err := file.Verify(runKey); err != nil {
		return c, nil, fmt.Errorf("it is damaged: %w", err)
	}
	if err := json.Unmarshal([]byte(file.Metadata[runKey]), &c); err != nil {
		return c, nil, fmt.Errorf("it is damaged: %w", err)
	}
	if c.Best < 0 || c.Best >= max(len(c.Curve), 1) || len(c.Curve) == 0 && (c.Finished || c.Steps != 0) {
		return c, nil, errors.New("it is damaged: its curve does not match its state")
	}
	c.policy = slices.Clone(file.Tensors[policyTensor].Data)
	return c, &archive{tensors: file.Tensors, restoring: true}, nil
}

// restore takes up the directory's checkpoint, if it has one.
func (r *run) restore() (restored bool, err error) {
	data, err := os.ReadFile(r.path(checkpointFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	saved, learner, err := decodeCheckpoint(data)
	if err != nil {
		return false, unusable{fmt.Errorf("%s: %w", r.path(checkpointFile), err)}
	}
	if err := r.checkIdentity(saved.Identity); err != nil {
		return false, fmt.Errorf("cannot resume %s: %w", r.Dir, err)
	}
	if len(saved.Curve) > 0 && !saved.Finished {
		if err := r.restoreLearner(saved.policy, learner); err != nil {
			return false, unusable{fmt.Errorf("%s: %w", r.path(checkpointFile), err)}
		}
		fmt.Fprintf(r.Log, "resuming at step %d\n", saved.Steps)
	}
	if r.outdated = saved.Identity.Program != r.Identity.Program && !saved.Finished; r.outdated {
		fmt.Fprintf(r.Log, "warning: the run was saved by vmsched %s and this is %s, so it keeps the learner's settings that it began with, and may not end as it would have\n", saved.Identity.Program, r.Identity.Program)
	}
	if !saved.Finished {
		saved.Identity, saved.Inherited = r.Identity, saved.Inherited || r.outdated
	}
	r.checkpoint, r.began = saved, r.began.Add(-time.Duration(saved.Seconds*float64(time.Second)))
	return true, nil
}

// restoreLearner keeps to the features that the run began with, which a later release may not declare.
func (r *run) restoreLearner(exported []byte, state *archive) error {
	p, err := policy.Decode(exported)
	if err != nil {
		return err
	}
	r.task.Features, r.learner = p.Schema, nil
	if err := r.setLearner(); err != nil {
		return err
	}
	r.learner.Sync(state)
	return state.err
}

// mayChange lists the keys that cannot alter a run, or whose files are compared by content.
var mayChange = []string{"cluster_args.names", "trace.path", "train.init", "train.checkpoint_seconds", "train.compare", "eval.episodes", "eval.split", "eval.file"}

func (r *run) checkIdentity(saved identity) error {
	old, err := config.Parse(r.Registry.Algorithms, "its config", []byte(saved.Config))
	if err != nil {
		return err
	}
	var differences []string
	for _, change := range settings.Differences(old, r.Config) {
		if change.Key == "agent.name" {
			return errors.New(change.String())
		}
		// The keys that map a trace's file matter only through its digest.
		maps := slices.ContainsFunc(settings.Describe(trace.Options{}), func(k settings.Key) bool { return "trace."+k.Name == change.Key })
		if !maps && !slices.Contains(mayChange, change.Key) {
			differences = append(differences, change.String())
		}
	}
	if now := r.Identity; saved.TraceName != now.TraceName && saved.Trace != now.Trace {
		differences = append(differences, settings.Change{Key: "the trace", Before: saved.TraceName, After: now.TraceName}.String())
	} else if saved.Trace != now.Trace {
		differences = append(differences, "the requests in the trace "+now.TraceName+" have changed")
	}
	if saved.Init != r.Identity.Init {
		differences = append(differences, "train.init is not the policy that the run began from")
	}
	if len(differences) > 0 {
		return errors.New(strings.Join(differences, "; "))
	}
	return nil
}
