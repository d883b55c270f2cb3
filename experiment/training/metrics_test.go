package training

import (
	"bytes"
	"encoding/csv"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/internal/envtest"
)

func TestEveryGradientLearnerLogsWhatPeopleDebugWith(t *testing.T) {
	for learner, names := range map[string][]string{
		"a2c":    {"policy_loss", "value_loss", "entropy", "explained_variance"},
		"ppo":    {"policy_loss", "value_loss", "entropy", "explained_variance", "approx_kl", "clip_fraction"},
		"dqn":    {"td_loss", "q_values"},
		"schedq": {"td_loss", "q_values"},
		"sac":    {"actor_loss", "q1_loss", "q2_loss", "q1_values", "q2_values", "entropy", "alpha"},
	} {
		o := options(t, t.TempDir(), "agent="+learner)
		summary := envtest.Must(Run(t.Context(), o))(t)
		rows := envtest.Must(csv.NewReader(bytes.NewReader(read(t, o.Dir, MetricsFile))).ReadAll())(t)
		last := summary.Curve[len(summary.Curve)-1].Metrics
		for _, name := range append(names, "grad_norm") {
			column := slices.Index(rows[0], name)
			if column < 0 || envtest.Number(t, rows[len(rows)-1][column]) != last[name] || rows[1][column] != "" {
				t.Fatalf("%s: %s is wrong or missing in %v", learner, name, rows)
			}
			if !bytes.Contains(read(t, o.Dir, EventsFile), []byte("train/"+name)) {
				t.Errorf("%s: TensorBoard gets no %s", learner, name)
			}
		}
		if last["grad_norm"] <= 0 {
			t.Errorf("%s: the metrics are %v", learner, last)
		}
	}
}
