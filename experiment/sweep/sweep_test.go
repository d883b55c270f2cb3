package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/table"
)

// scorer is an Executor that trains nothing and gives each job the score that it returns.
type scorer func(*config.Config) (float64, error)

func (s scorer) Execute(_ context.Context, list []jobs.Job, out string, done func(jobs.Job, error)) error {
	anyPolicy, err := os.ReadFile("../../policy/testdata/v1-flat.safetensors")
	if err != nil {
		return err
	}
	for _, job := range list {
		score, err := s(job.Config)
		if err == nil {
			data, _ := json.Marshal(training.Summary{
				Seed: job.Config.Train.Seed, Validation: score, Curve: []training.Point{{}, {Steps: 1, Validation: score}},
				Baselines: []training.Baseline{{Name: "bound", Validation: 0}, {Name: "high", Validation: 7}, {Name: "low", Validation: 3}},
			})
			dir := filepath.Join(out, job.Name)
			err = errors.Join(os.Mkdir(dir, 0o777), os.WriteFile(filepath.Join(dir, training.SummaryFile), data, 0o666), os.WriteFile(experiment.PolicyPath(dir), anyPolicy, 0o666))
		}
		done(job, err)
	}
	return nil
}

// rows returns some columns of the results.
func rows(t *testing.T, r *Results, keys ...string) (lines []string) {
	for _, c := range r.comparisons {
		ranking := r.table(c)
		for _, row := range ranking.Rows {
			var cells []any
			for _, key := range keys {
				cells = append(cells, row[slices.IndexFunc(ranking.Columns, func(c table.Column) bool { return c.Key == key })])
			}
			lines = append(lines, strings.TrimSpace(fmt.Sprintln(cells...)))
		}
	}
	if err := r.Write(new(strings.Builder), table.Text); err != nil {
		t.Error(err)
	}
	return lines
}

func loadBest(t *testing.T, o jobs.Options, name string) *config.Config {
	return envtest.Must(config.Parse(o.Registry.Algorithms, name, envtest.Must(os.ReadFile(filepath.Join(o.Out, name)))(t)))(t)
}

func TestSettingsRankByTheMeanOfTheirSeedsInTheScenariosDirection(t *testing.T) {
	t.Parallel()
	o := options(t, "scenarios: [fading, expansion]\nseeds: [1, 2]\nset: {trace.vms: 9000}\ngrid: {train.steps: [1, 2, 3]}")
	o.Executor = scorer(func(c *config.Config) (float64, error) {
		return [][]float64{{9, 1}, {6, 6}, {4, 4}}[c.Train.Steps-1][c.Train.Seed-1], nil // the first has both extremes
	})
	got := rows(t, envtest.Must(Run(t.Context(), o))(t), "scenario", "rank", "train.steps", "validation", "vs_best_heuristic")
	want := []string{"fading 1 2 6 -1", "fading 2 1 5 -2", "fading 3 3 4 -3", "expansion 1 3 4 1", "expansion 2 1 5 2", "expansion 3 2 6 3"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if a, b := loadBest(t, o, "best-fading.yaml"), loadBest(t, o, "best-expansion.yaml"); a.Train.Steps != 2 || b.Train.Steps != 3 {
		t.Errorf("the best configs have %d and %d steps", a.Train.Steps, b.Train.Steps)
	}
}

func TestOnlySettingsUnderTheSameRulesAreRankedTogether(t *testing.T) {
	t.Parallel()
	o := options(t, "scenarios: fading\nseeds: 1\nset: {trace.vms: 9000}\ngrid: {cluster_args.N: [2, 3], train.steps: [1, 2, 2.0]}")
	o.Executor = scorer(func(c *config.Config) (float64, error) { return float64(c.Train.Steps), nil })
	got := rows(t, envtest.Must(Run(t.Context(), o))(t), "scenario", "rank", "cluster_args.N", "train.steps")
	if want := []string{"fading 1 2 2", "fading 2 2 1", "fading-2 1 3 2", "fading-2 2 3 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestASettingWithAFailedSeedCannotWinUntilThatSeedIsRunAgain(t *testing.T) {
	t.Parallel()
	o := options(t, "scenarios: fading\nseeds: [1, 2]\nset: {trace.vms: 9000}\ngrid: {train.steps: [3, 2, 1]}")
	o.Executor = scorer(func(c *config.Config) (float64, error) {
		if int(c.Train.Steps)+int(c.Train.Seed) > 3 {
			return 0, errors.New("diverged")
		}
		return float64(c.Train.Steps), nil
	})
	results, err := Run(t.Context(), o)
	if failures, _ := errors.AsType[jobs.Failures](err); len(failures) != 3 {
		t.Fatal(err)
	}
	if got := rows(t, results, "rank", "train.steps", "seeds"); !slices.Equal(got, []string{"1 1 2", "<nil> 2 1", "<nil> 3 0"}) {
		t.Errorf("got %q", got)
	}

	ran := 0
	o.Executor = scorer(func(c *config.Config) (float64, error) { ran++; return float64(c.Train.Steps), nil })
	envtest.Must(Run(t.Context(), o))(t)
	if best := loadBest(t, o, "best.yaml"); ran != 3 || best.Train.Steps != 3 {
		t.Errorf("%d jobs ran again, and the winner has %d steps", ran, best.Train.Steps)
	}
}

func TestFixedKeysReachEveryLearnerOfTheGrid(t *testing.T) {
	t.Parallel()
	o := options(t, "scenarios: fading\nseeds: 1\nset: {trace.vms: 9000, agent.gamma: 0.123}\ngrid: {agent.name: [dqn, ppo]}")
	o.Executor = scorer(func(c *config.Config) (float64, error) {
		if !strings.Contains(string(c.YAML()), "gamma: 0.123") {
			return 0, errors.New("gamma was dropped")
		}
		return 1, nil
	})
	envtest.Must(Run(t.Context(), o))(t)
}

func TestTheBestConfigTrainsTheWinnersPolicyAgain(t *testing.T) {
	t.Parallel()
	o := options(t, `
scenarios: fading
seeds: 4
set: {trace.vms: 9000, agent.name: a2c, train: {steps: 5000, validations: 1, validation_episodes: 10}}
random: {agent.learning_rate: {min: 0.001, max: 0.1, log: true}}
trials: 2`)
	winner := rows(t, envtest.Must(Run(t.Context(), o))(t), "best_run")[0]
	again := t.TempDir()
	if err := jobs.Train(t.Context(), o.Registry, loadBest(t, o, "best.yaml"), again); err != nil {
		t.Fatal(err)
	}
	policy := func(dir string) []byte { return envtest.Must(os.ReadFile(experiment.PolicyPath(dir)))(t) }
	if !slices.Equal(policy(again), policy(filepath.Join(o.Out, winner))) {
		t.Error("the policies differ")
	}
}

func TestTheExampleIsValid(t *testing.T) {
	t.Parallel()
	o := options(t, "")
	o.File, o.Executor = "sweep", scorer(func(*config.Config) (float64, error) { return 1, nil })
	if got := rows(t, envtest.Must(Run(t.Context(), o))(t), "rank"); len(got) < 2 {
		t.Errorf("got %q", got)
	}
}

func TestTwoSweepsOnOneDirectoryTrainEachJobOnceAndBothSucceed(t *testing.T) {
	t.Parallel()
	o := options(t, "scenarios: fading\nseeds: [1, 2]\nset: {trace.vms: 9000}\ngrid: {train.steps: [1, 2]}")
	var trained atomic.Int64
	o.Executor = scorer(func(*config.Config) (float64, error) {
		time.Sleep(50 * time.Millisecond)
		return float64(trained.Add(1)), nil
	})
	var both errgroup.Group
	for range 2 {
		both.Go(func() error {
			_, err := Run(t.Context(), o)
			return err
		})
	}
	if err := both.Wait(); err != nil || trained.Load() != 4 {
		t.Errorf("%d jobs were trained: %v", trained.Load(), err)
	}
}

func TestResultsReplaceNoInput(t *testing.T) {
	t.Parallel()
	o := options(t, "scenarios: best.yaml\nseeds: 1\ngrid: {train.steps: [1]}")
	o.Out = filepath.Dir(o.File)
	envtest.Must(0, os.WriteFile(filepath.Join(o.Out, "best.yaml"), []byte("trace.vms: 9000"), 0o666))(t)
	if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "its best.yaml would overwrite") {
		t.Errorf("got %v", err)
	}
}

func TestSavedResultsCarryTheWarningsAboutTheTrace(t *testing.T) {
	t.Parallel()
	o := options(t, "scenarios: fading\nseeds: 1\nset: {trace: t.csv}\ngrid: {train.steps: [1]}")
	envtest.Must(0, os.WriteFile(filepath.Join(filepath.Dir(o.File), "t.csv"), []byte("cpu,mem,at,lt\n1,1,9,1\n1,1,5,1\n"), 0o666))(t)
	o.Executor = scorer(func(*config.Config) (float64, error) { return 1, nil })
	envtest.Must(Run(t.Context(), o))(t)
	for name := range rankingFiles {
		if text := envtest.Must(os.ReadFile(filepath.Join(o.Out, name)))(t); !strings.Contains(string(text), "sorted by time") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}
