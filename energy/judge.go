package energy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
)

// Verdict is how a policy's placements of some batches compare with the best ones.
type Verdict struct {
	Batches int // that have a placement
	Optimal int // that the policy placed as well as Search
	Failed  int // in which it left no room for a VM
	// Its energy per unit of work above the best, as a share of the best, in the batches that it placed.
	MeanExcess, WorstExcess float64
}

// Judge takes a batch of VMs from each episode, and compares each policy's placement with the best.
// All begin from the cluster that first-fit leaves halfway through the episode. No VM is released
// during a batch.
func Judge(ctx context.Context, sim *env.Simulator, policies []env.Policy, episodes []env.Episode, batch int) ([]Verdict, error) {
	if batch < 1 {
		return nil, fmt.Errorf("a batch needs at least one VM, not %d", batch)
	}
	// Each judgement holds the Verdict of every policy on one batch.
	judgements, errs := make([][]Verdict, len(episodes)), make([]error, len(episodes))
	moments := make([]moment, len(episodes))
	parallel.For(len(episodes), func(i int) { moments[i], errs[i] = halfway(sim, episodes[i], batch) })
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	bar := progress.Start(ctx, "searching for the best placements", float64(len(episodes)))
	defer bar.Close()
	parallel.For(len(episodes), func(i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			judgements[i], errs[i] = moments[i].judge(policies)
			bar.Add(1)
		}
	})
	verdicts := make([]Verdict, len(policies))
	for _, judgement := range judgements {
		for p, one := range judgement {
			v := &verdicts[p]
			*v = Verdict{v.Batches + 1, v.Optimal + one.Optimal, v.Failed + one.Failed, v.MeanExcess + one.MeanExcess, max(v.WorstExcess, one.MeanExcess)}
		}
	}
	for p, v := range verdicts {
		verdicts[p].MeanExcess /= float64(v.Batches - v.Failed)
	}
	return verdicts, cmp.Or(errs...)
}

// moment is a cluster, and the VMs that come next.
type moment struct {
	cluster *env.Cluster
	batch   []trace.Vector
}

// halfway returns the middle of an episode, or the reason why Search would refuse it.
func halfway(sim *env.Simulator, episode env.Episode, batch int) (moment, error) {
	e := sim.NewEnv(nil)
	playUntil := func(vm int) error {
		o, err := e.Reset(episode)
		for err == nil && !e.Done() && e.VM() < vm {
			_, err = e.Step(o.FirstLegal())
		}
		return err
	}
	if err := playUntil(len(sim.Trace.VMs)); err != nil {
		return moment{}, err
	}
	if err := playUntil((episode.Start + e.VM()) / 2); err != nil {
		return moment{}, err
	}
	m := moment{cluster: e.Observation().Cluster}
	for vm := e.VM(); vm < e.Episode().End && len(m.batch) < batch; vm++ {
		if sim.Plays(vm) {
			m.batch = append(m.batch, sim.Request(vm).Size)
		}
	}
	return m, checkSize(m.cluster, m.batch)
}

func (m moment) judge(policies []env.Policy) ([]Verdict, error) {
	best, err := Search(m.cluster, m.batch)
	if errors.Is(err, ErrNoRoom) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	verdicts := make([]Verdict, len(policies))
	for p, policy := range policies {
		switch plan, err := Follow(m.cluster, m.batch, policy); {
		case errors.Is(err, ErrNoRoom):
			verdicts[p].Failed = 1
		case err != nil:
			return nil, err
		case plan.WattsPerCore <= best.WattsPerCore*(1+rounding):
			verdicts[p].Optimal = 1
		default:
			verdicts[p].MeanExcess = plan.WattsPerCore/best.WattsPerCore - 1
		}
	}
	return verdicts, nil
}
