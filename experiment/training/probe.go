package training

import (
	"crypto/sha256"
	"fmt"

	"github.com/vmsched/vmsched/internal/safetensors"
)

// A probe takes a fiftieth of a run's steps, within these limits.
const shortestProbe, longestProbe = 20_000, 200_000

// Probe trains a miniature of a run, in memory, and returns a hash of all that its learner went through.
// Equal hashes from two programs show that their learner, reward and features behave alike that far.
// The miniature passes through all of the schedules, and lasts at least until the policy has changed.
func Probe(options Options) (string, error) {
	small, steps := *options.Config, options.Config.Train.Steps
	small.Train.Steps = min(max(steps/50, shortestProbe), longestProbe, steps)
	options.Config = &small
	r := &run{Options: options}
	if err := r.setTask(); err != nil {
		return "", err
	}
	if err := r.setLearner(); err != nil {
		return "", err
	}
	hash, untrained := sha256.New(), r.learner.Policy().Digest()
	for r.Steps < small.Train.Steps || r.Steps < steps && r.learner.Policy().Digest() == untrained {
		round, err := r.learner.Learn()
		if err != nil {
			return "", err
		}
		r.Steps = round.Steps
		fmt.Fprintln(hash, round.Steps, round.Loss)
	}
	state := &archive{tensors: map[string]safetensors.Tensor{policyTensor: safetensors.Bytes(r.learner.Policy().Encode())}}
	r.learner.Sync(state)
	hash.Write(safetensors.File{Tensors: state.tensors}.Encode())
	return fmt.Sprintf("%x", hash.Sum(nil)), state.err
}
