package env

import (
	"unique"

	"github.com/vmsched/vmsched/env/trace"
)

// Request is a VM to place. Only a Layout makes one, and it must not be changed afterwards.
type Request struct {
	Size    trace.Vector // GPUs above one are rounded up to whole cards
	PerNode trace.Vector // Size, or half of it if the VM is split
	Split   bool         // it uses both nodes of a PM
	Terms   trace.Terms

	need  trace.Vector // PerNode without the GPUs, which cards account for
	print uint64       // of need
	// A VM takes nodeCards whole cards on each node that it uses. If it asks for less than two GPUs, or
	// is split and asks for an odd number, it takes one more card on any of those nodes.
	nodeCards int
	oddCard   bool
	perCard   trace.Quantity
	// constrained means that free CPU and memory alone do not tell where the VM fits.
	constrained bool
	accepts     []string // Terms.Accepts, taken apart
	bucket      uint8    // of its group
	kind        unique.Handle[kind]

	price   float64 // for an hour, in a simulator
	leftOut bool    // no empty PM of the simulator holds it
}

// kind is all that decides where a request fits.
type kind struct {
	size    trace.Vector
	split   bool
	accepts trace.Labels
	group   string // only with a limit
	limit   int
}

// Request returns the way that a VM of the given size is placed in this layout.
func (l Layout) Request(size trace.Vector) Request { return l.RequestWith(size, trace.Terms{}) }

// RequestWith is Request for a VM that has terms.
func (l Layout) RequestWith(size trace.Vector, terms trace.Terms) Request {
	if terms.Limit < 0 || terms.Group == "" {
		terms.Limit = 0
	}
	large := terms.Split == trace.SplitByMemory && size[trace.Mem] > l.SplitAbove
	r := Request{Size: size, Split: l.Nodes == 2 && (large || terms.Split == trace.SplitAlways), Terms: terms}
	r.countCards()
	r.PerNode = r.Size
	if r.Split {
		for i := range r.PerNode {
			r.PerNode[i] /= 2
		}
	}
	r.need = r.PerNode
	r.need[trace.GPU] = 0
	r.print = vectorPrint(&r.need)
	r.accepts, r.bucket = terms.Accepts.List(), bucketOf(terms.Group)
	basic := trace.Vector{trace.CPU: size[trace.CPU], trace.Mem: size[trace.Mem]}
	r.constrained = size != basic || terms.Limit > 0 || terms.Accepts != ""

	k := kind{size: r.Size, split: r.Split, accepts: terms.Accepts, limit: terms.Limit}
	if terms.Limit > 0 {
		k.group = terms.Group
	}
	r.kind = unique.Make(k)
	return r
}

func (r *Request) countCards() {
	gpus := r.Size[trace.GPU]
	r.perCard = min(gpus, trace.Unit)
	if gpus <= trace.Unit {
		r.oddCard = gpus > 0
		return
	}
	cards := int((gpus + trace.Unit - 1) / trace.Unit)
	r.Size[trace.GPU] = trace.Quantity(cards) * trace.Unit
	r.nodeCards, r.oddCard = cards/r.nodes(), cards%r.nodes() == 1
}

// nodes returns the number of NUMA nodes that the VM uses.
func (r *Request) nodes() int {
	if r.Split {
		return 2
	}
	return 1
}

// SharesCard reports whether the VM takes only a part of one GPU, so that the choice of card matters.
func (r *Request) SharesCard() bool { return r.perCard > 0 && r.perCard < trace.Unit }

// Price returns what the VM pays for an hour, in a simulator.
func (r *Request) Price() float64 { return r.price }

// Kind returns a comparable value that is equal for requests that fit in the same places and take the same.
func (r *Request) Kind() any { return r.kind }
