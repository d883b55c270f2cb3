package serve

import (
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy"
)

// shortlist is how many hosts a decision ranks.
const shortlist = 3

var errNoRoom = errors.New("the request fits on none of the hosts offered, as far as vmsched knows them")

// chooser puts a policy to work on real hosts. Those are one pool each, so a policy that was trained
// on two NUMA nodes sees each host as two halves, and every VM as split between them.
type chooser struct {
	policy env.Policy
	nodes  int
	suits  func(pms, nodes int) error
}

// newChooser tries the policy out, and returns its chooser if it works.
func newChooser(p env.Policy) (*chooser, error) {
	c := &chooser{policy: p, nodes: 1, suits: func(int, int) error { return nil }}
	hosts := 2
	if trained, is := p.(*policy.Policy); is {
		c.nodes, c.suits = trained.Schema.Nodes, trained.Schema.Suits
		hosts = max(hosts, trained.Schema.PMs)
	}
	machines, offered := make([]env.Machine, hosts), make([]bool, hosts)
	for pm := range machines {
		machines[pm], offered[pm] = c.machine(trace.Size(64, 256), trace.Vector{}), true
	}
	cluster, err := c.cluster(machines)
	if err != nil {
		return nil, err
	}
	c.adopt(cluster, 0, trace.Size(1, 1), trace.Terms{}, 0)
	_, err = c.rank(cluster, c.request(cluster, trace.Size(1, 1), trace.Terms{}), offered)
	return c, err
}

func (c *chooser) cluster(machines []env.Machine) (*env.Cluster, error) {
	cluster, err := env.NewMirror(env.Layout{Machines: machines, Nodes: c.nodes})
	if trained, is := c.policy.(*policy.Policy); is && err == nil {
		trained.Watch(cluster) // so that it learns lifetimes from the first VM on
	}
	return cluster, err
}

// machine returns the type of a host of some size, of which a part is reserved.
func (c *chooser) machine(size, reserved trace.Vector) (m env.Machine) {
	nodes := trace.Quantity(c.nodes)
	for r := range size {
		m.Reserved[r] = min(reserved[r], size[r]) / nodes
		m.Capacity[r] = size[r]/nodes - m.Reserved[r]
	}
	m.Capacity[trace.CPU] = max(m.Capacity[trace.CPU], 1)
	m.Capacity[trace.Mem] = max(m.Capacity[trace.Mem], 1)
	cards := (m.Capacity[trace.GPU] + trace.Unit - 1) / trace.Unit
	m.Capacity[trace.GPU] = min(cards, env.MaxCards/nodes) * trace.Unit
	return m
}

func (c *chooser) request(cluster *env.Cluster, size trace.Vector, terms trace.Terms) *env.Request {
	terms.Split = trace.SplitAlways
	return new(cluster.Layout().RequestWith(size, terms))
}

// adopt records a running VM, whether or not it fits.
func (c *chooser) adopt(cluster *env.Cluster, pm int, size trace.Vector, terms trace.Terms, age trace.Time) env.Slot {
	terms.Split = trace.SplitAlways
	resident := env.Resident{PM: pm, Size: size, Terms: terms, Age: max(age, 0)}
	slot, err := cluster.Adopt(&resident, env.Anonymous)
	if err != nil { // the host no longer reports the cards
		resident.Size[trace.GPU] = 0
		slot, _ = cluster.Adopt(&resident, env.Anonymous)
	}
	return slot
}

// rank returns the offered PM that the policy takes, followed by those that it would take in its place.
func (c *chooser) rank(cluster *env.Cluster, r *env.Request, offered []bool) (best []int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			best, err = nil, fmt.Errorf("the policy failed: %v", cause)
		}
	}()
	if err := c.suits(cluster.PMs(), cluster.Nodes()); err != nil {
		return nil, fmt.Errorf("the policy does not suit the cluster: %w", err)
	}
	cluster.Offer(r, offered)
	for len(best) < shortlist {
		o := cluster.ObserveRequest(r)
		if o.FirstLegal() < 0 {
			break
		}
		action, _ := env.SplitChoice(c.policy.Place(o))
		if !o.Legal(action) {
			return nil, errors.New("the policy failed: its choice is not legal")
		}
		best = append(best, cluster.PM(action))
		cluster.Withdraw(cluster.PM(action))
	}
	if len(best) == 0 {
		return nil, errNoRoom
	}
	return best, nil
}
