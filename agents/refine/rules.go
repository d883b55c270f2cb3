package refine

import (
	"maps"
	"strings"

	"github.com/vmsched/vmsched/policy/features"
)

// rule maps features to costs. A key is a feature's whole name, or the name without its last part.
// A feature that has no key costs nothing.
type rule map[string]float32

// steady fills the PMs in the order of their numbers, so that the last ones drain when the load falls. It
// keeps the first ones for the VMs that may stay, and sends those that are sure to leave further on.
var steady = rule{
	"power/on": 1.05, "fit/free": -0.4, "fit/free-large": 2.2, "fit/gap": 0.5, "room/slots/0": 1.5, "room/last/0": 1,
	"order/rank": 1, "order/rank-large": 4.3, "batches/mates": -1.1, "batches/kin": -0.7,
	"lifetimes/pins/2": 11.2, "lifetimes/empties": 2.15, "lifetimes/empties-while-idle": 3.8, "lifetimes/few": 3.8, "lifetimes/load": -3.3,
	"lifetimes/large": 1.1, "lifetimes/split": 1, "lifetimes/rank": 3, "lifetimes/rank-soon": -4.2, "lifetimes/reserve": 5.8, "lifetimes/headroom": 1.9,
	"stranding/even": 3, "stranding/reverse": 3, "cards/leftover": 3, "cards/opens": 1, "cards/gangs": 1, "labels/taken": 2,
}

// careful keeps PMs that may soon empty free of VMs that may stay, fills the others evenly in all their
// resources, and seldom switches a PM on while another has room.
var careful = rule{
	"power/on": 1.2, "power/on-for-little": 0.25, "power/on-while-idle": 1, "power/on-small": 0.5,
	"fit/free": 0.8, "fit/free-squared": 1, "fit/left": 1.2, "fit/full": 0.5, "fit/gap": 1.3,
	"room/slots": 0.5, "room/slots/0": 9, "room/last": 0.6, "room/last/0": 4, "room/fill": 1.5,
	"lifetimes/pins": 2, "lifetimes/empties-later": 1.3, "lifetimes/few": 1.5, "lifetimes/alike": -3,
	"lifetimes/empties-in-ebb": 3, "lifetimes/few-in-ebb": 5,
	"lifetimes/large": 0.7, "lifetimes/split": 7, "lifetimes/free": -0.5, "lifetimes/rank": -0.3,
	"order/rank": 0.3, "order/rank-large": 0.8, "batches/mates": -2.5, "batches/kin": -2,
	"stranding/even": 8, "stranding/needless": 27, "stranding/reverse": 11,
	"cards/leftover": 3, "cards/opens": 1, "cards/gangs": 1, "labels/taken": 2,
}

// exact would rather switch a PM on, while the load grows, than leave room that no common flavour fills.
// It suits large VMs.
var exact = careful.with(rule{
	"room/fill": 130, "room/slots/0": 0.7, "room/last/0": 0.6, "stranding/needless": 0, "stranding/reverse": 4,
	"power/on": 1.5, "power/on-for-little": 0.3, "power/on-in-ebb": 200, "fit/free": 4, "lifetimes/load": -3,
})

// thrifty switches a PM on only when no other has room, and keeps places for the flavour that is likeliest
// to find none. It suits flavours that differ in shape.
var thrifty = careful.with(rule{
	"power/on": 100, "fit/free": 0.3, "fit/free-squared": -1.5, "fit/free-large": -1.5, "fit/left": 0, "fit/full": -0.3, "fit/gap": 0.5,
	"room/slots": -0.5, "room/slots/0": 18, "room/slots/1": -3, "room/last": -1, "room/last/0": 4, "room/fill": 2.5,
	"lifetimes/pins": 3, "lifetimes/pins/0": 6, "lifetimes/few": 4, "lifetimes/load": -4, "lifetimes/free": -1, "lifetimes/large": -0.3, "lifetimes/split": 12,
	"lifetimes/empties": 1, "lifetimes/empties-while-idle": -1.5, "lifetimes/rank": 1.4, "lifetimes/rank-soon": 1.4,
	"order/rank": -1, "order/rank-large": 0, "batches/mates": -5, "batches/kin": -0.3,
	"stranding/middle": 1.6, "stranding/even": 1.5, "stranding/steep": 2.4, "stranding/needless": 7, "stranding/reverse": 20,
})

// eager would rather switch a PM on, while the load grows, than strand much of another. It suits a fleet
// that has the moves to empty that PM again, and keeps VMs of one size together so that fewer moves do.
var eager = careful.with(rule{
	"power/on": -0.6, "power/on-for-little": 1.3, "power/on-while-idle": 0.8, "power/on-in-ebb": 2.5, "power/on-small": 0.3,
	"fit/free": 0.5, "fit/free-squared": -2, "fit/free-large": 1.4, "fit/left": 2.5, "fit/full": -2, "fit/gap": 3,
	"room/slots": 0, "room/slots/0": 12, "room/slots/1": -1.7, "room/slots/2": 0.4, "room/fill": 17,
	"room/last": -2, "room/last/0": 3.5, "room/last/1": 1.3, "room/last/2": -0.2,
	"lifetimes/pins": 1, "lifetimes/pins/0": 5.5, "lifetimes/pins/1": 3, "lifetimes/few": 1.1, "lifetimes/few-soon": 1.3, "lifetimes/few-in-ebb": 8,
	"lifetimes/empties-later": 1, "lifetimes/empties": 0.8, "lifetimes/empties-in-ebb": 1.3, "lifetimes/empties-while-idle": 0.4,
	"lifetimes/load": -4, "lifetimes/alike": -2.5, "lifetimes/alike-in-size": -8, "lifetimes/free": 1.3, "lifetimes/large": -4, "lifetimes/split": 15,
	"lifetimes/rank": 1.7, "lifetimes/rank-soon": 1.7, "lifetimes/reserve": 4, "lifetimes/headroom": 1.1,
	"order/rank": -0.6, "order/rank-large": -0.3, "batches/mates": -6, "batches/kin": -1.3,
	"stranding/low": -0.6, "stranding/middle": 2, "stranding/high": 0.9, "stranding/even": -1.1, "stranding/steep": 19,
	"stranding/needless": 0, "stranding/reverse": 5.5,
})

// grouping is eager for a fleet that has no moves. It holds each batch together, and keeps split VMs off
// the PMs that may empty.
var grouping = eager.with(rule{
	"power/on": -0.4, "fit/free": -0.4, "fit/free-large": 0.8, "fit/gap": 3.5, "order/rank": 0.2, "batches/mates": -13,
	"room/slots": -1, "room/slots/0": 11, "room/slots/1": -2.5, "room/slots/2": 0, "room/fill": 11,
	"room/last/0": 2.7, "room/last/1": 1.7, "room/last/2": -0.8,
	"lifetimes/pins/0": 5, "lifetimes/pins/1": 4, "lifetimes/few": 0.4, "lifetimes/few-in-ebb": 5,
	"lifetimes/empties-later": 0.6, "lifetimes/empties": 0.6, "lifetimes/empties-in-ebb": 0.6, "lifetimes/empties-while-idle": 0,
	"lifetimes/alike": -3.5, "lifetimes/alike-in-size": -4.5, "lifetimes/free": 0.9, "lifetimes/large": -3, "lifetimes/split": 37,
	"lifetimes/rank": 2.4, "lifetimes/rank-soon": 2.1, "lifetimes/reserve": 3.5, "lifetimes/headroom": 2,
	"stranding/middle": 1.3, "stranding/high": 1.8, "stranding/even": -0.7, "stranding/steep": 32, "stranding/reverse": 10,
})

// packing keeps cards, and the CPU and memory that they need, usable by the requests to come.
var packing = rule{
	"cards/leftover/0": 2, "cards/leftover/1": 2.2, "cards/opens": 0.5, "cards/gangs": 0.8, "cards/gangs/8": 2,
	"stranding/low": 1.6, "stranding/middle": 1.5, "stranding/high": 2.2, "stranding/steep": 1.2, "stranding/smooth": 1.2,
	"fit/cpu": -0.5, "fit/capacity": 0.5, "labels/taken": 5,
}

func (r rule) with(changes rule) rule {
	changed := maps.Clone(r)
	maps.Copy(changed, changes)
	return changed
}

// startingRules returns the weights of each rule that suits a spec. Features past its own, such as
// a user's, get none.
func startingRules(spec *features.Spec, inputs int) (all [][]float32) {
	rules, names := []rule{packing}, spec.Terms()
	if spec.Local.Fleet {
		rules = []rule{steady, careful, thrifty, eager, grouping, exact}
	}
	for _, r := range rules {
		weights := make([]float32, inputs)
		for i, name := range names[:min(len(names), inputs)] {
			cost, named := r[name]
			if !named {
				stem, _, _ := strings.CutLast(name, "/")
				cost = r[stem]
			}
			weights[i] = -cost
		}
		all = append(all, weights)
	}
	return all
}
