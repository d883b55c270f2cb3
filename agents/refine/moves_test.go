package refine_test

import (
	"slices"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/moves"
)

func TestMovesAreLearnedStoredAndResumed(t *testing.T) {
	still := envtest.Simulator(t, envtest.Scenario("fleet"), trace.Synthesize(1, 8000))
	sim, test := envtest.Must(still.WithMoveBudget(0.05))(t), env.Episode{Start: still.Trace.Splits().Test.Start}
	trained := train(t, settings(), agents.Task{Sim: sim, Seed: 1, Steps: 30_000})
	if slices.Contains(moves.Starts(), *trained.Moves) {
		t.Error("training has left the weights for moves as they were")
	}
	want := envtest.Run(t, sim, trained, test)[0]
	if without := shortfall(t, still, trained); want.Moves == 0 || want.Shortfall >= without {
		t.Errorf("%d moves take the shortfall from %.2f to %.2f", want.Moves, without, want.Shortfall)
	}
	loaded := envtest.Must(policy.Decode(trained.Encode()))(t)
	past := envtest.Must(sim.PlayUntil(loaded, test, test.Start))(t)
	if got := envtest.Run(t, sim, loaded, past.Rest())[0]; got.Value != want.Value || got.MovedGB != want.MovedGB {
		t.Errorf("from its file and a snapshot it moves %g GB, and not %g", got.MovedGB, want.MovedGB)
	}
	if continued := train(t, settings(), agents.Task{Sim: still, Init: loaded}); *continued.Moves != *trained.Moves {
		t.Error("training with no budget has lost the weights for moves")
	}
}
