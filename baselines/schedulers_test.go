package baselines_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

func scores(p env.Scorer, o *env.Observation) []float64 {
	all := make([]float64, o.Cluster.Actions())
	p.Scores(all, o)
	return all
}

// hosts returns one-node PMs of one type, each with one VM of the given size.
func hosts(t *testing.T, m env.Machine, loads ...trace.Vector) *env.Cluster {
	c := envtest.Must(env.NewCluster(env.Layout{Machines: slices.Repeat([]env.Machine{m}, len(loads)), Nodes: 1}))(t)
	for pm, load := range loads {
		envtest.Must(c.Adopt(&env.Resident{PM: pm, Size: load}, pm))(t)
	}
	return c
}

func TestKubernetesScoresByItsFormulas(t *testing.T) {
	// With the reserve and the VM, the first node has 60% of its CPU and 25% of its memory requested.
	// The second has 40% and 20%, and a pod that counts as 0.1 cores and 200 MB to NodeResourcesFit.
	m := env.Machine{Capacity: trace.Size(9, 18), Reserved: trace.Size(1, 2)}
	o := hosts(t, m, trace.Size(2, 1), trace.Size(0, 0)).Observe(trace.Size(3, 2))
	defaults := baselines.DefaultSettings()
	newer, shaped := defaults.K8sDefault, defaults.K8sDefault
	newer.BalanceChange = true
	shaped.Strategy, shaped.CPU, shaped.Fit, shaped.Balance = baselines.RequestedToCapacityRatio, 3, 2, 0
	shaped.Shape = []baselines.ShapePoint{{Utilization: 20, Score: 0}, {Utilization: 50, Score: 10}}
	for name, test := range map[string]struct {
		setting baselines.Kubernetes
		want    []float64
	}{
		"least":  {defaults.K8sDefault, []float64{(40+75)/2 + 82, (59+79)/2 + 90}},
		"most":   {defaults.K8sMostAllocated, []float64{(60+25)/2 + 82, (41+20)/2 + 90}},
		"change": {newer, []float64{(40+75)/2 + 50 + (50+82-92)/2, (59+79)/2 + 50 + (50+90-100)/2}},
		"shape":  {shaped, []float64{2 * (3*100 + 16) / 4, 2 * 70}},
	} {
		if got := scores(test.setting.Policy(), o); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestNovaScalesByTheHostsThatFitAndOvercommitsOnlyCPU(t *testing.T) {
	// 10 cores less 2, times 4; 22 GB less 2, times 1.5. Nova sees 38 free vCPUs and 20 GB on an empty host.
	m := env.Machine{Physical: trace.Size(10, 22), Reserved: trace.Size(2, 2), Capacity: trace.Size(32, 30)}
	o := hosts(t, m, trace.Size(18, 10), trace.Size(8, 24), trace.Size(31, 1)).Observe(trace.Size(2, 2))
	got := scores(baselines.Nova{CPU: 1, RAM: 2}.Policy(), o)
	if math.Abs(got[0]-(20.0/30+2)) > 1e-12 || math.Abs(got[1]-1) > 1e-12 || !math.IsInf(got[2], -1) {
		t.Errorf("got %v", got)
	}
}

func TestTheQuickPathOfASchedulerTakesItsFirstTopScore(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	requests := make([]trace.Request, 1200)
	for i := range requests {
		r := &requests[i]
		r.Size = trace.Size(float64(rng.IntN(4)*4), float64(1+rng.IntN(3)*8))
		if i < len(requests)/2 {
			r.Size[trace.CPU] += trace.Unit // so that the first VM with no CPU comes late
		}
		r.Size[trace.GPU], r.Size[trace.Disk] = trace.Amount(float64(rng.IntN(5)/4)), trace.Amount(float64(rng.IntN(2)*50))
		r.Arrival, r.Lifetime = trace.Time(i), trace.Time(rng.IntN(600))
		if i%7 == 0 {
			r.Terms = trace.Terms{Group: "apart", Limit: 1}
		}
	}
	large := trace.Vector{trace.Amount(24), trace.Amount(64), trace.Amount(2), trace.Amount(400)}
	small := trace.Vector{trace.Amount(16), trace.Amount(24), 0, trace.Amount(300)}
	layout := env.Layout{Machines: []env.Machine{{Capacity: small}, {Capacity: large}}, Nodes: 2, SplitAbove: trace.Amount(10)}
	sim := envtest.Simulator(t, env.Scenario{Layout: layout, Rules: env.Fleet{}, Release: true}, trace.New("test", requests))
	d := baselines.DefaultSettings()
	for _, setting := range []baselines.Scheduler{d.K8sDefault, d.K8sMostAllocated, d.NovaDefault, d.NovaPack, baselines.Nova{CPU: -2, RAM: 1}, baselines.Nova{}} {
		rule, most := setting.Policy(), 0
		envtest.Run(t, sim, env.PolicyFunc(func(o *env.Observation) int {
			want, best := o.FirstLegal(), math.Inf(-1)
			for action, score := range scores(rule, o) {
				if score > best && o.Cluster.On(o.Cluster.PM(action)) {
					want, best = action, score
				}
			}
			if got := rule.Place(o); got != want {
				t.Errorf("%+v, VM %d: took %d, want %d", setting, o.Placed, got, want)
			}
			most = max(most, o.Cluster.PMsOn())
			return want
		}), env.Episode{})
		if most < 40 {
			t.Errorf("only %d PMs were on", most)
		}
	}
}

func BenchmarkSchedulersOnAzure(b *testing.B) {
	requests := envtest.Must(trace.Read(envtest.Shared(b, "data/azure-2017.csv.gz"), trace.Options{}))(b)
	sim := envtest.Simulator(b, env.Scenario{Layout: env.Uniform(1, 32, 96, 32), Rules: env.Fleet{}, Release: true}, requests)
	for _, name := range []string{"k8s-default", "k8s-most-allocated", "nova-default", "nova-pack"} {
		settings := baselines.DefaultSettings()
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				outcome := envtest.Run(b, sim, settings.Scheduler(name).Policy(), env.Episode{Start: requests.Splits().Test.Start})[0]
				b.ReportMetric(outcome.PMsOn, "PMs-on")
			}
		})
	}
}
