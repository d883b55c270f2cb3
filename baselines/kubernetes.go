package baselines

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// The strategies of kube-scheduler's NodeResourcesFit plugin.
const (
	LeastAllocated           = "LeastAllocated"
	MostAllocated            = "MostAllocated"
	RequestedToCapacityRatio = "RequestedToCapacityRatio"
)

// Kubernetes is a setting of the two plugins with which kube-scheduler scores resources. A PM is one
// node to it, and a PM's reserves count as requested, as those of DaemonSets do.
type Kubernetes struct {
	Strategy      string       `yaml:"strategy" choices:"LeastAllocated,MostAllocated,RequestedToCapacityRatio" doc:"The scoring strategy of NodeResourcesFit."`
	Shape         []ShapePoint `yaml:"shape,omitempty" doc:"The points of RequestedToCapacityRatio, by rising utilization."`
	CPU           int          `yaml:"cpu" range:"0,100" doc:"The weight of CPU in that strategy; 0 leaves a resource out."`
	Mem           int          `yaml:"mem" range:"0,100" doc:"The weight of memory."`
	GPU           int          `yaml:"gpu" range:"0,100" doc:"The weight of GPUs, for a VM that asks for some."`
	Fit           int          `yaml:"fit" range:"1,100" doc:"The weight of the plugin NodeResourcesFit."`
	Balance       int          `yaml:"balance" range:"0,100" doc:"The weight of the plugin NodeResourcesBalancedAllocation; 0 turns it off."`
	BalanceChange bool         `yaml:"balance_change" doc:"Scores the change in balance, as Kubernetes does from 1.36, in place of the balance that results."`
}

// ShapePoint is a corner of the line that RequestedToCapacityRatio follows.
type ShapePoint struct {
	Utilization int `yaml:"utilization" range:"0,100" doc:"The per cent of a resource that is requested."`
	Score       int `yaml:"score" range:"0,10" doc:"The score there."`
}

// Validate reports a reason, beyond the ranges of the keys, why kube-scheduler would refuse the setting.
func (k Kubernetes) Validate() error {
	if k.CPU+k.Mem+k.GPU == 0 {
		return errors.New("one of cpu, mem and gpu needs a weight")
	}
	if (k.Strategy == RequestedToCapacityRatio) != (len(k.Shape) > 0) {
		return errors.New("the strategy RequestedToCapacityRatio needs a shape, and the others take none")
	}
	for i := 1; i < len(k.Shape); i++ {
		if k.Shape[i].Utilization <= k.Shape[i-1].Utilization {
			return errors.New("the utilization must rise from each point of the shape to the next")
		}
	}
	return nil
}

// Policy returns the rule of a valid setting. Its scores are kube-scheduler's.
func (k Kubernetes) Policy() env.Scorer {
	rule := func(vague bool) env.Scorer {
		return LocalCost(func(o *env.Observation, action int) (float64, float64) {
			return -float64(k.score(o.Cluster, o.Cluster.PM(action), &o.Request.Size, vague)), 0
		})
	}
	return kubernetesRule{plain: rule(false), Scorer: rule(true)}
}

// kubernetesRule saves looking at each VM of a PM while no VM is vague.
type kubernetesRule struct {
	env.Scorer
	plain env.Scorer
}

func (r kubernetesRule) Place(o *env.Observation) int {
	if *countVague(o.Cluster) == 0 {
		return r.plain.Place(o)
	}
	return r.Scorer.Place(o)
}

const maxScore = 100

// allocation is a resource on a node, before and after a placement.
type allocation struct{ before, after, allocatable trace.Quantity }

func allocationOf(c *env.Cluster, pm, resource int, size *trace.Vector) allocation {
	m := c.Machine(pm)
	allocatable := (m.Capacity[resource] + m.Reserved[resource]) * trace.Quantity(c.Nodes())
	requested := allocatable - c.PMFree(pm, resource)
	return allocation{requested, requested + size[resource], allocatable}
}

// score returns a PM's total. Unless vague is set, no VM on the PM is.
func (k *Kubernetes) score(c *env.Cluster, pm int, size *trace.Vector, vague bool) int {
	cpu, mem := allocationOf(c, pm, trace.CPU, size), allocationOf(c, pm, trace.Mem, size)
	balance := k.balance(cpu, mem)
	assume(size, &cpu, &mem)
	if vague {
		for slot := range c.Slots(pm) {
			assume(&c.VM(slot).Request.Size, &cpu, &mem)
		}
	}
	var fit weightedMean
	k.addFit(&fit, cpu, k.CPU)
	k.addFit(&fit, mem, k.Mem)
	if size[trace.GPU] > 0 {
		k.addFit(&fit, allocationOf(c, pm, trace.GPU, size), k.GPU)
	}
	if len(k.Shape) > 0 {
		fit.sum += fit.weight / 2 // this strategy rounds to the nearest
	}
	return k.Fit*(fit.sum/max(fit.weight, 1)) + k.Balance*balance
}

type weightedMean struct{ sum, weight int }

func (k *Kubernetes) addFit(fit *weightedMean, a allocation, weight int) {
	if weight == 0 {
		return
	}
	share := min(a.after, a.allocatable)
	if k.Strategy == LeastAllocated {
		share = a.allocatable - share
	}
	score := int(share * maxScore / a.allocatable)
	if len(k.Shape) > 0 {
		if score = k.along(score); score == 0 {
			return // it does not count in the mean
		}
	}
	fit.sum += weight * score
	fit.weight += weight
}

// along returns the height of the shape at a utilization, from 0 to maxScore.
func (k *Kubernetes) along(utilization int) int {
	const scale = maxScore / 10
	from := k.Shape[0]
	for _, to := range k.Shape[1:] {
		if from.Utilization < utilization && utilization <= to.Utilization {
			return scale*from.Score + scale*(to.Score-from.Score)*(utilization-from.Utilization)/(to.Utilization-from.Utilization)
		}
		if utilization > to.Utilization {
			from = to
		}
	}
	return scale * from.Score
}

func (k *Kubernetes) balance(cpu, mem allocation) int {
	if k.Balance == 0 || cpu.before == cpu.after && mem.before == mem.after {
		return 0
	}
	evenness := func(cpuUsed, memUsed trace.Quantity) int {
		gap := float64(cpuUsed)/float64(cpu.allocatable) - float64(memUsed)/float64(mem.allocatable)
		return int((1 - math.Abs(gap/2)) * maxScore)
	}
	after := evenness(cpu.after, mem.after)
	if !k.BalanceChange {
		return after
	}
	return maxScore/2 + (maxScore/2+after-evenness(cpu.before, mem.before))/2
}

// assume adds what NodeResourcesFit counts for a vague VM, which is one that asks for no CPU or no memory.
func assume(size *trace.Vector, cpu, mem *allocation) {
	if size[trace.CPU] == 0 {
		cpu.after += trace.Unit / 10
	}
	if size[trace.Mem] == 0 {
		mem.after += 200 * trace.Unit / 1024
	}
}

// vagueVMs is the number of vague VMs in a cluster.
type vagueVMs int

type vagueKey struct{}

func countVague(c *env.Cluster) *vagueVMs {
	return env.Attached(c, vagueKey{}, func() *vagueVMs {
		count := new(vagueVMs)
		for pm := range c.PMs() {
			for slot := range c.Slots(pm) {
				count.Arrived(c, slot)
			}
		}
		return count
	})
}

func (v *vagueVMs) Arrived(c *env.Cluster, slot env.Slot) { v.add(c.VM(slot), 1) }
func (v *vagueVMs) Leaving(c *env.Cluster, slot env.Slot) { v.add(c.VM(slot), -1) }
func (v *vagueVMs) Moved(*env.Cluster, env.Slot)          {}
func (v *vagueVMs) Clone() env.Witness                    { return new(*v) }

func (v *vagueVMs) add(vm *env.VM, change vagueVMs) {
	if size := &vm.Request.Size; size[trace.CPU] == 0 || size[trace.Mem] == 0 {
		*v += change
	}
}

// Configuration returns the KubeSchedulerConfiguration under which kube-scheduler scores as the rule does.
func (k Kubernetes) Configuration() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("apiVersion: kubescheduler.config.k8s.io/v1")
	line("kind: KubeSchedulerConfiguration")
	line("percentageOfNodesToScore: 100")
	line("profiles:")
	line("  - schedulerName: default-scheduler")
	line("    plugins:")
	line("      score:")
	line("        disabled:")
	line("          - name: ImageLocality")
	if k.Balance == 0 {
		line("          - name: NodeResourcesBalancedAllocation")
	}
	line("        enabled:")
	line("          - {name: NodeResourcesFit, weight: %d}", k.Fit)
	if k.Balance > 0 {
		line("          - {name: NodeResourcesBalancedAllocation, weight: %d}", k.Balance)
	}
	line("    pluginConfig:")
	line("      # Replicas are then spread over nodes and zones only where their pods ask for it.")
	line("      - name: PodTopologySpread")
	line("        args: {defaultingType: List}")
	line("      - name: NodeResourcesFit")
	line("        args:")
	line("          scoringStrategy:")
	line("            type: %s", k.Strategy)
	line("            resources:")
	for i, weight := range []int{k.CPU, k.Mem, k.GPU} {
		if weight > 0 {
			line("              - {name: %s, weight: %d}", []string{"cpu", "memory", "nvidia.com/gpu"}[i], weight)
		}
	}
	if len(k.Shape) > 0 {
		line("            requestedToCapacityRatio:")
		line("              shape:")
	}
	for _, point := range k.Shape {
		line("                - {utilization: %d, score: %d}", point.Utilization, point.Score)
	}
	return text.String()
}
