package training

import (
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/internal/envtest"
)

func TestTheBestRuleIsShownWhateverTheConfigNames(t *testing.T) {
	o := options(t, t.TempDir(), "train.compare=[random]")
	o.Registry.Heuristics = slices.DeleteFunc(o.Registry.Heuristics, func(h baselines.Heuristic) bool {
		return !slices.Contains([]string{"random", "worst-fit", "fgd"}, h.Name)
	})
	s := envtest.Must(Run(t.Context(), o))(t)
	if len(s.Baselines) != 3 || s.Baselines[1].Name != "random" || s.Baselines[2].Name != "fgd" {
		t.Errorf("got %v", s.Baselines)
	}
}
