package training

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/internal/envtest"
)

func TestStateTellsHowARunStands(t *testing.T) {
	dir := t.TempDir()
	want := func(state State, reason string) {
		t.Helper()
		if got, why := StateOf(dir); got != state || !strings.Contains(why, reason) {
			t.Errorf("the run is %s (%s), not %s", got, why, state)
		}
	}
	_, _ = Run(t.Context(), options(t, dir).hooked(func(_ int, p *agents.Progress) { p.Loss = math.NaN() }))
	want(Diverged, "the loss is NaN")

	ctx, interrupt := context.WithCancel(t.Context())
	_, _ = Run(ctx, options(t, dir).resumed().hooked(func(int, *agents.Progress) {
		want(Running, "")
		interrupt()
	}))
	want(Stopped, "")

	envtest.Must(Run(t.Context(), options(t, dir).resumed()))(t)
	want(Finished, "")
}
