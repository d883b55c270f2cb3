package env_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

func ExampleCluster() {
	cluster, _ := env.NewCluster(env.Uniform(2, 40, 90, 10))
	replica := cluster.Layout().RequestWith(trace.Size(4, 8), trace.Terms{Group: "web", Limit: 1})
	for id := range 3 {
		action := cluster.ObserveRequest(&replica).FirstLegal()
		_, err := cluster.Start(action, &replica, id)
		fmt.Println(action, err)
	}
	// Output:
	// 0 <nil>
	// 2 <nil>
	// -1 illegal action -1 for a VM of 4 cores and 8 GB
}

func withGPUs(size trace.Vector, gpus float64) trace.Vector {
	size[trace.GPU] = trace.Amount(gpus)
	return size
}

func gpuCluster(t *testing.T, nodes int, cards float64) *env.Cluster {
	machine := env.Machine{Capacity: withGPUs(trace.Size(64, 64), cards)}
	return envtest.Must(env.NewCluster(env.Layout{Machines: []env.Machine{machine}, Nodes: nodes, SplitAbove: trace.Amount(10)}))(t)
}

func TestAPartOfAGPUMustFitOnOneCard(t *testing.T) {
	c := gpuCluster(t, 1, 2)
	part := func(gpus float64) *env.Request { return new(c.Layout().Request(withGPUs(trace.Size(1, 1), gpus))) }
	if err := errors.Join(c.Place(env.OnCard(0, 1), part(0.7)), c.Place(0, part(0.7))); err != nil {
		t.Fatal(err)
	}
	if c.Fits(0, part(0.6)) || !c.Fits(0, part(0.3)) || c.Free(0)[trace.GPU] != trace.Amount(0.6) {
		t.Errorf("the cards have %v free", c.PMCards(0))
	}
}

func TestLargerRequestsTakeWholeCards(t *testing.T) {
	for _, test := range []struct {
		mem, gpus float64
		action    int
		want      []int
	}{{1, 1.5, 1, []int{4, 5}}, {20, 4, 0, []int{0, 1, 4, 5}}, {20, 3, 0, []int{0, 1, 4}}, {20, 0.5, 0, []int{0}}} {
		c := gpuCluster(t, 2, 4)
		slot := envtest.Must(c.Start(test.action, new(c.Layout().Request(withGPUs(trace.Size(2, test.mem), test.gpus))), 0))(t)
		if got := slices.Collect(c.VM(slot).Cards.All()); !slices.Equal(got, test.want) {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestAVMsOwnSplitFlagOverrulesTheThreshold(t *testing.T) {
	l := env.Uniform(1, 40, 90, 10)
	if l.RequestWith(trace.Size(8, 64), trace.Terms{Split: trace.SplitNever}).Split || !l.RequestWith(trace.Size(2, 2), trace.Terms{Split: trace.SplitAlways}).Split {
		t.Error("the threshold decided")
	}
}

func TestAPinnedVMStaysAndAnOverfullPMIsRecorded(t *testing.T) {
	c := envtest.Must(env.NewCluster(env.Uniform(2, 4, 8, 100)))(t)
	pinned := envtest.Must(c.Adopt(&env.Resident{Size: trace.Size(3, 1), Terms: trace.Terms{Pinned: true}}, 0))(t)
	other := envtest.Must(c.Adopt(&env.Resident{Size: trace.Size(3, 1), Age: trace.Second}, 1))(t)
	if c.Free(0)[trace.CPU] != trace.Amount(-2) || c.VM(other).Since != -trace.Second {
		t.Errorf("%v is free", *c.Free(0))
	}
	if err := c.Move(pinned, 2); !errors.Is(err, env.ErrIllegalAction) || c.Move(other, 2) != nil || c.PMsOn() != 2 {
		t.Errorf("moving the pinned VM gave %v", err)
	}
}

func TestAMirroredClusterTakesPlacementsAndReleases(t *testing.T) {
	c := envtest.Must(env.NewCluster(env.Uniform(1, 40, 90, 10)))(t)
	r := c.Layout().Request(trace.Size(4, 8))
	if err := errors.Join(c.Place(0, &r), c.SetFree(0, 0, trace.Size(32, 74)), c.Place(0, &r)); err != nil {
		t.Fatal(err)
	}
	for range 3 {
		c.Release(0, &r)
	}
	if *c.Free(0) != trace.Size(40, 90) || c.On(0) || c.PMsOn() != 0 || c.Count(0) != 0 {
		t.Errorf("%v is free", *c.Free(0))
	}
}

// census counts the VMs that come and go.
type census struct{ arrived, left int }

func (w *census) Arrived(*env.Cluster, env.Slot) { w.arrived++ }
func (w *census) Leaving(*env.Cluster, env.Slot) { w.left++ }
func (w *census) Moved(*env.Cluster, env.Slot)   {}
func (w *census) Clone() env.Witness             { return new(*w) }

func TestAWitnessGoesWithEachCopyOfItsCluster(t *testing.T) {
	of := func(c *env.Cluster) *census { return env.Attached(c, census{}, func() *census { return new(census) }) }
	c := envtest.Must(env.NewCluster(env.Uniform(1, 40, 90, 10)))(t)
	of(c)
	slot := envtest.Must(c.Start(0, new(c.Layout().Request(trace.Size(1, 1))), 0))(t)
	clone := c.Clone()
	clone.Remove(slot)
	if *of(c) != (census{1, 0}) || *of(clone) != (census{1, 1}) || c.Count(0) != 1 {
		t.Errorf("%v and %v", of(c), of(clone))
	}
}
