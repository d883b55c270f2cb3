package lifetime_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy/lifetime"
)

const hour = 3600 * trace.Second

// tenants returns a month of VMs of one flavour. The VMs of each of three groups stay for ever with
// the chance that stays gives, and otherwise for about half an hour.
func tenants(stays func(group int, at trace.Time) float64) *trace.Trace {
	random := rand.New(rand.NewPCG(1, 1))
	var requests []trace.Request
	for now := trace.Time(0); now < 720*hour; now += trace.Seconds(400 * random.Float64()) {
		group := random.IntN(3)
		r := trace.Request{Size: trace.Size(1, 1), Arrival: now, Lifetime: trace.Seconds(1800 * random.ExpFloat64())}
		if r.Terms.Group = "abc"[group : group+1]; random.Float64() < stays(group, now) {
			r.Lifetime = trace.Never
		}
		requests = append(requests, r)
	}
	return trace.New("tenants", requests)
}

// watch plays a trace with the model of its training split, and shows visit each decision of the test split.
func watch(t *testing.T, requests *trace.Trace, visit func(e *env.Env, w *lifetime.Watcher)) {
	splits := requests.Splits()
	model, e := lifetime.Fit(requests, splits.Train.End), envtest.Simulator(t, envtest.Scenario("fleet"), requests).NewEnv(nil)
	o := envtest.Must(e.Reset(env.Episode{}))(t)
	for w := model.Watch(o.Cluster); !e.Done(); envtest.Must(e.Step(baselines.FirstFit.Place(o)))(t) {
		if e.VM() >= splits.Test.Start {
			visit(e, w)
		}
	}
}

// tally compares chances with what came of them.
type tally struct{ count, expected, happened float64 }

func (t *tally) add(chance float64, happened bool) {
	t.count++
	t.expected += chance
	if happened {
		t.happened++
	}
}

func (t *tally) miss() float64 { return math.Abs(t.expected-t.happened) / t.count }

func TestChancesAreCalibrated(t *testing.T) {
	requests := trace.Synthesize(1, 60_000)
	var newcomers [lifetime.Horizons][lifetime.Classes]tally
	var residents [lifetime.Horizons]tally
	watch(t, requests, func(e *env.Env, w *lifetime.Watcher) {
		c := e.Observation().Cluster
		p := w.Newcomer(c, e.Observation().Request)
		for h, ahead := range lifetime.Ahead() {
			newcomers[h][p.Class].add(float64(p.Lasts[h]), requests.VMs[e.VM()].Release > c.Now+ahead)
			for pm := 0; e.VM()%500 == 0 && pm < c.PMs(); pm++ {
				for slot := range c.Slots(pm) {
					residents[h].add(w.Survival(c, slot, ahead), requests.VMs[c.VM(slot).ID].Release > c.Now+ahead)
				}
			}
		}
	})
	checked := 0
	for h := range lifetime.Horizons {
		for class, tally := range newcomers[h] {
			if tally.count < 2000 {
				continue
			}
			if checked++; tally.miss() > 0.06 {
				t.Errorf("horizon %d, class %d: %+v", h, class, tally)
			}
		}
		if residents[h].miss() > 0.06 {
			t.Errorf("horizon %d, running VMs: %+v", h, residents[h])
		}
	}
	if checked < 3*lifetime.Horizons {
		t.Errorf("only %d classes and horizons had enough VMs", checked)
	}
}

// No VM that outlives a few hours ever leaves, so an estimate that left the running ones out would be 0.
func TestRunningVMsCountAndGroupsAreToldApart(t *testing.T) {
	truth := []float64{0.02, 0.3, 0.9}
	var byGroup [3]tally
	watch(t, tenants(func(group int, _ trace.Time) float64 { return truth[group] }), func(e *env.Env, w *lifetime.Watcher) {
		o := e.Observation()
		byGroup[o.Request.Terms.Group[0]-'a'].add(float64(w.Newcomer(o.Cluster, o.Request).Lasts[2]), false)
	})
	for group, tally := range byGroup {
		if got := tally.expected / tally.count; math.Abs(got-truth[group]) > 0.05 {
			t.Errorf("group %d: got the chance %.3f to last two days, want %g", group, got, truth[group])
		}
	}
}

func TestAnEstimateRisesAsAVMOutlivesItsLike(t *testing.T) {
	requests := tenants(func(int, trace.Time) float64 { return 0.1 })
	model := lifetime.Fit(requests, len(requests.VMs))
	young, old := model.Survival(lifetime.Unseen, 0, 48*hour), model.Survival(lifetime.Unseen, 7*hour, 48*hour)
	if math.Abs(young-0.1) > 0.02 || old < 0.98 {
		t.Errorf("got the chances %.3f at the start and %.3f after 7 hours, want 0.1 and 1", young, old)
	}
}

func TestAWatcherKeepsUpWithAChange(t *testing.T) {
	var late tally
	watch(t, tenants(func(group int, at trace.Time) float64 {
		if group == 0 && at > 350*hour { // after the training split
			return 0.9
		}
		return 0.02
	}), func(e *env.Env, w *lifetime.Watcher) {
		if o := e.Observation(); o.Request.Terms.Group == "a" && o.Cluster.Now > 600*hour {
			late.add(float64(w.Newcomer(o.Cluster, o.Request).Lasts[1]), true)
		}
	})
	if got := late.expected / late.count; got < 0.75 {
		t.Errorf("got the chance %.2f, want about 0.9", got)
	}
}

func TestClassifyAgreesWithAWatcher(t *testing.T) {
	requests := trace.Synthesize(2, 10_000)
	classes := lifetime.Fit(requests, requests.Splits().Train.End).Classify(requests, len(requests.VMs))
	watch(t, requests, func(e *env.Env, w *lifetime.Watcher) {
		if got := w.Newcomer(e.Observation().Cluster, e.Observation().Request).Class; got != classes[e.VM()] {
			t.Fatalf("VM %d: the watcher says class %d, and Classify %d", e.VM(), got, classes[e.VM()])
		}
	})
}

func TestMeasureTellsOrderFromChance(t *testing.T) {
	for want, stays := range map[float64]func(int, trace.Time) float64{
		0.5: func(int, trace.Time) float64 { return 0.3 },
		1:   func(group int, _ trace.Time) float64 { return float64(group / 2) },
	} {
		day := lifetime.Measure(tenants(stays))[1]
		if math.Abs(day.ByEstimate-want) > 0.03 || day.ByFlavor != 0.5 || math.Abs(day.Share-0.32) > 0.04 {
			t.Errorf("got %+v, want a score of %g", day, want)
		}
	}
	if got := lifetime.Measure(trace.New("empty", nil)); got != nil {
		t.Errorf("an empty trace got %v", got)
	}
}

func TestStayingFollowsEveryStartEndAndMove(t *testing.T) {
	random, moved := rand.New(rand.NewPCG(1, 1)), 0
	watch(t, tenants(func(group int, _ trace.Time) float64 { return 0.1 * float64(group) }), func(e *env.Env, w *lifetime.Watcher) {
		if e.VM()%50 != 0 {
			return
		}
		c := e.Observation().Cluster
		draft, latest := env.NewDraft(c, 2), w.Latest(0)
		for _, slot := range slices.Collect(c.Slots(0)) {
			if draft.Move(slot, random.IntN(c.Actions())) == nil {
				moved++
			}
		}
		for range 2 {
			for pm := range c.PMs() {
				var want float64 // each VM has one core
				for slot := range c.Slots(pm) {
					want += float64(w.Resident(slot).Lasts[1])
				}
				if _, cores := w.Staying(pm, 1); math.Abs(float64(cores)-want) > 1e-4 {
					t.Fatalf("VM %d: %g cores stay on PM %d, and its VMs add up to %g", e.VM(), cores, pm, want)
				}
			}
			draft.Undo(0)
		}
		if w.Latest(0) != latest {
			t.Fatalf("VM %d: moves that were taken back changed the latest VM", e.VM())
		}
	})
	if moved == 0 {
		t.Error("no VM moved")
	}
}
