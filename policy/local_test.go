package policy_test

import (
	"bytes"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/internal/safetensors"
	"github.com/vmsched/vmsched/policy"
)

func choices(t *testing.T, sim *env.Simulator, p env.Policy) (all []int) {
	policytest.Play(t, sim, p, func(_ *env.Env, choice int) { all = append(all, choice) })
	return all
}

func TestKeptScoresDecideAsFreshOnesDo(t *testing.T) {
	policytest.EachLocal(t, func(t *testing.T, sim *env.Simulator, p *policy.Policy) {
		namedCards := 0
		policytest.Play(t, sim, p, func(e *env.Env, choice int) {
			action, card := env.SplitChoice(choice)
			if card >= 0 {
				namedCards++
			}
			if e.VM()%5 != 0 {
				return
			}
			// A copy of the cluster has the estimates of lifetimes, but nothing that was kept.
			fresh := e.Observation().Cluster.Clone().ObserveRequest(e.Observation().Request)
			if p.Place(fresh) != choice || policytest.Best(policytest.Scores(p, fresh)) != action {
				t.Fatalf("VM %d: the kept scores chose %d and fresh ones %d", e.VM(), choice, p.Place(fresh))
			}
		})
		if namedCards == 0 {
			t.Error("the policy never chose a card")
		}
	})
}

func TestNoDecisionChangesWithTheFuture(t *testing.T) {
	sim := policytest.Constrained(t, 1, true)
	p, vms := policytest.UntrainedLocal(t, sim), sim.Trace.VMs
	want := choices(t, sim, p)
	for _, present := range []int{100, 700, 1200} {
		random, now := rand.New(rand.NewPCG(1, 1)), vms[present].Arrival
		var requests []trace.Request
		for number, vm := range vms {
			r := trace.Request{Size: sim.Trace.Flavors[vm.Flavor], Terms: sim.Trace.Terms[vm.Terms], Arrival: vm.Arrival, Lifetime: vm.Release - vm.Arrival}
			if vm.Release > now { // it is running, or yet to come
				r.Lifetime = max(now-vm.Arrival, 0) + trace.Seconds(1+1e5*random.Float64())
			}
			if number > present {
				r.Size, r.Terms = envtest.RandomRequest(random)
			}
			requests = append(requests, r)
		}
		other := trace.New("other", requests)
		other.Extras = sim.Trace.Extras
		got := choices(t, envtest.Simulator(t, sim.Scenario, other), p)
		if !slices.Equal(got[:present+1], want[:present+1]) || slices.Equal(got, want) {
			t.Errorf("another future from VM %d on changed the past, or changed nothing", present)
		}
	}
}

// A trace often has whole seconds where the live cluster has its own fine clock.
func TestNoDecisionChangesWithTheClocksPrecision(t *testing.T) {
	scenario := env.Scenario{Layout: env.Uniform(5, 40, 90, 10), Rules: env.Fleet{}, Release: true}
	clocked := func(tick trace.Time) *env.Simulator {
		random, requests := rand.New(rand.NewPCG(1, 1)), make([]trace.Request, 1500)
		for i := range requests {
			cores, arrival := float64(1+random.IntN(12)), trace.Time(i)*trace.Second/200/tick*tick
			release := trace.Seconds(float64(i/200 + 1 + random.IntN(3)))
			requests[i] = trace.Request{Size: trace.Size(cores, 2*cores), Arrival: arrival, Lifetime: release - arrival}
		}
		return envtest.Simulator(t, scenario, trace.New("clocked", requests))
	}
	fine, coarse := clocked(1), clocked(trace.Second)
	p := policytest.UntrainedLocal(t, fine)
	clear(p.Network.Params[1:])
	p.Network.Params[slices.Index(p.Schema.Terms(), "batches/kin")] = 1
	if !slices.Equal(choices(t, fine, p), choices(t, coarse, p)) {
		t.Error("rounding the times to seconds changed the decisions")
	}
}

func TestASnapshotCarriesTheEstimates(t *testing.T) {
	sim := policytest.Constrained(t, 1, true)
	p := policytest.UntrainedLocal(t, sim)
	want := choices(t, sim, p)
	snapshot := envtest.Must(sim.PlayUntil(p, env.Episode{}, 700))(t)
	for range 2 {
		e := sim.NewEnv(nil)
		if err := e.Play(p, snapshot.Rest()); err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(e.Actions(), want[700:], func(a int32, b int) bool { return int(a) == b }) {
			t.Fatal("the run from the snapshot differs from the whole one")
		}
	}
}

func TestADestinationIsLegalAndAmongThoseOffered(t *testing.T) {
	sim := policytest.Constrained(t, 1, true)
	p := policytest.UntrainedLocal(t, sim)
	c, moved := envtest.Must(sim.PlayUntil(p, env.Episode{}, 700))(t).Cluster().Clone(), 0
	var offered []int32
	for pm := 5; pm < c.PMs(); pm++ {
		offered = append(offered, int32(pm))
	}
	for pm := range 5 {
		for _, slot := range slices.Collect(c.Slots(pm)) {
			if choice, _ := p.Destination(c, slot, offered); choice >= 0 {
				if err := c.Move(slot, choice); err != nil || c.PM(c.VM(slot).Action) < 5 {
					t.Fatalf("the VM went to action %d: %v", c.VM(slot).Action, err)
				}
				moved++
			}
		}
	}
	if moved == 0 {
		t.Error("no VM had a destination")
	}
}

func TestLocalPoliciesSurviveTheirFiles(t *testing.T) {
	policytest.EachLocal(t, func(t *testing.T, sim *env.Simulator, p *policy.Policy) {
		loaded := envtest.Must(policy.Decode(p.Encode()))(t)
		if !bytes.Equal(loaded.Encode(), p.Encode()) || !slices.Equal(choices(t, sim, loaded), choices(t, sim, p)) {
			t.Error("the loaded policy differs from the saved one")
		}
	})
}

// The files are never to be written again, and policytest.Constrained is to make the same requests.
func TestStoredLocalPoliciesKeepTheirDecisions(t *testing.T) {
	for name, want := range map[string]uint32{"v2-fleet": 3013977439, "v3-fleet": 677921453, "v2-packing": 3529016054} {
		sim := policytest.Constrained(t, 1, name != "v2-packing")
		p := envtest.Must(policy.Load("testdata/" + name + ".safetensors"))(t)
		var made []byte
		for _, choice := range choices(t, sim, p)[:200] {
			action, card := env.SplitChoice(choice)
			made = append(made, byte(action), byte(card))
		}
		if got := crc32.ChecksumIEEE(made); got != want {
			t.Errorf("%s: the decisions have the checksum %d, want %d", name, got, want)
		}
	}
}

func TestAVersion2FleetKeepsWhatItKnewOfLifetimes(t *testing.T) {
	data := envtest.Must(os.ReadFile("testdata/v2-fleet.safetensors"))(t)
	old := envtest.Must(safetensors.Decode(data))(t).Tensors
	upgraded := envtest.Must(safetensors.Decode(envtest.Must(policy.Decode(data))(t).Encode()))(t).Tensors
	const rowBytes = 8 * 2 * 4
	for name, tensor := range old {
		if name != "lifetimes.table" && !bytes.Equal(tensor.Data, upgraded[name].Data) {
			t.Errorf("%s has changed", name)
		}
	}
	// The briefest class lies within the second of the old ones, and the last stands for all VMs.
	before, after := old["lifetimes.table"].Data, upgraded["lifetimes.table"].Data
	if !bytes.HasSuffix(after, before[len(before)-rowBytes:]) || !bytes.HasPrefix(after, before[rowBytes:2*rowBytes]) {
		t.Error("the life tables are not those of the old classes")
	}
}

func TestADamagedModelOfLifetimesIsRefused(t *testing.T) {
	data := envtest.Must(os.ReadFile("testdata/v3-fleet.safetensors"))(t)
	for name, damage := range map[string]func(f safetensors.File){
		"no table": func(f safetensors.File) { delete(f.Tensors, "lifetimes.table") },
		"a row out of range": func(f safetensors.File) {
			f.Tensors["lifetimes.regression"] = safetensors.Floats(slices.Repeat([]float32{1e6}, 13), 1, 13)
		},
	} {
		file := envtest.Must(safetensors.Decode(data))(t)
		damage(file)
		file.Seal("policy")
		if _, err := policy.Decode(file.Encode()); err == nil || !strings.Contains(err.Error(), "lifetimes") {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

func TestASmallClustersPolicyDoesAFleetNoHarm(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("fleet"), envtest.Must(trace.Synthesize(1, 5000).Overlay(6))(t))
	peak := func(p env.Policy) int { return envtest.Run(t, sim, p, env.Episode{})[0].PMsPeak }
	limit := peak(baselines.BestFit) * 101 / 100
	for _, kind := range policytest.Kinds {
		if kind.Flat {
			continue
		}
		// Nothing is asked of the weights, so untrained ones will do.
		p := policytest.Untrained(t, policytest.Uniform(t, 5), kind)
		if got := peak(p); got > limit {
			t.Errorf("%s needs %d PMs at the peak, more than %d", kind.Name, got, limit)
		}
		o := envtest.Must(sim.PlayUntil(p, env.Episode{}, 9000))(t).Cluster().Observe(trace.Size(1, 2))
		if best := policytest.Best(policytest.Scores(p, o)); !o.Cluster.On(o.Cluster.PM(best)) {
			t.Errorf("%s scores a PM that is off highest", kind.Name)
		}
	}
}

func TestAPolicyForPackingSwitchesAFleetsPMsOnLast(t *testing.T) {
	p := policytest.UntrainedLocal(t, policytest.Constrained(t, 1, false))
	p.Network.Params[0] = 100 // it loves an empty PM
	policytest.Play(t, policytest.Constrained(t, 1, true), p, func(e *env.Env, choice int) {
		o := e.Observation()
		chosen, _ := env.SplitChoice(choice)
		for action := range o.Cluster.Actions() {
			if !o.Cluster.On(o.Cluster.PM(chosen)) && o.Legal(action) && o.Cluster.On(o.Cluster.PM(action)) {
				t.Fatalf("VM %d switched a PM on, though action %d had room", e.VM(), action)
			}
		}
	})
}
