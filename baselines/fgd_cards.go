package baselines

import (
	"cmp"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// typicalShare is the part of the known requests that the typical shapes make up.
const typicalShare = 0.95

// cardFGD is the published method. A node's fragmentation is the idle GPU that a typical request cannot
// use: all of it if the request asks for no GPU or does not fit, and otherwise that on cards too small
// for it. So it is the idle GPU less the usable GPU, which tables give for each card.
type cardFGD struct {
	ranking env.Ranking
	weight  int64            // of all typical shapes
	cpus    []trace.Quantity // the distinct needs among them, ascending
	parts   []trace.Quantity // the same for the part of a card
	// users holds the weight of the shapes that could use a card. It goes by a node's labels, then by
	// how many of cpus the node holds, and then as usersOf says.
	users map[trace.Labels][][]int64
}

// shape is a request without its memory, as one node meets it.
type shape struct {
	cpu, gpu trace.Quantity
	accepts  trace.Labels
}

func newCardFGD(sim *env.Simulator) *cardFGD {
	f := &cardFGD{users: map[trace.Labels][][]int64{}}
	f.ranking.Of = f.rank
	shapes, weights := typicalShapes(sim)
	for _, s := range shapes {
		f.weight += weights[s]
		f.cpus, f.parts = append(f.cpus, s.cpu), append(f.parts, min(s.gpu, trace.Unit))
	}
	slices.Sort(f.cpus)
	slices.Sort(f.parts)
	f.cpus, f.parts = slices.Compact(f.cpus), slices.Compact(f.parts)
	for _, m := range sim.Scenario.Machines {
		if f.users[m.Labels] == nil {
			f.users[m.Labels] = f.tabulate(m.Labels, shapes, weights)
		}
	}
	return f
}

// typicalShapes returns the commonest shapes, and how many requests each has.
func typicalShapes(sim *env.Simulator) (shapes []shape, weights map[shape]int64) {
	known, weights := float64(sim.Known().Len()), map[shape]int64{}
	for _, f := range sim.CommonRequests(math.MaxInt) {
		s := shape{f.PerNode[trace.CPU], f.PerNode[trace.GPU], f.Terms.Accepts}
		if weights[s] == 0 {
			shapes = append(shapes, s)
		}
		weights[s] += int64(math.Round(f.Share * known))
	}
	slices.SortStableFunc(shapes, func(a, b shape) int { return cmp.Compare(weights[b], weights[a]) })
	typical := 0
	for covered := int64(0); typical < len(shapes) && float64(covered) < typicalShare*known; typical++ {
		covered += weights[shapes[typical]]
	}
	return shapes[:typical], weights
}

func (f *cardFGD) tabulate(labels trace.Labels, shapes []shape, weights map[shape]int64) [][]int64 {
	table := make([][]int64, len(f.cpus)+1)
	for held := range table {
		table[held] = make([]int64, len(f.parts)+env.MaxCards+1)
	}
	for _, s := range shapes {
		if s.gpu == 0 || !labels.Satisfy(s.accepts) {
			continue
		}
		wholeCards := int((s.gpu + trace.Unit - 1) / trace.Unit)
		for _, row := range table[atMost(f.cpus, s.cpu):] {
			for at := f.usersOf(min(s.gpu, trace.Unit), wholeCards); at < len(row); at++ {
				row[at] += weights[s]
			}
		}
	}
	return table
}

// usersOf returns the position in a row of users of a card with the given room, on a node with the
// given number of wholly free cards.
func (f *cardFGD) usersOf(free trace.Quantity, wholeCards int) int {
	if free < trace.Unit {
		return atMost(f.parts, free)
	}
	return len(f.parts) + wholeCards
}

// atMost counts the amounts of an ascending list that do not exceed limit.
func atMost(amounts []trace.Quantity, limit trace.Quantity) int {
	count, _ := slices.BinarySearch(amounts, limit+1)
	return count
}

// usable returns the GPU of a node that the typical shapes can use, summed with their weights.
func (f *cardFGD) usable(users []int64, cards []trace.Quantity) (sum int64) {
	whole := 0
	for _, free := range cards {
		if free == trace.Unit {
			whole++
		} else if free > 0 {
			sum += int64(free) * users[f.usersOf(free, 0)]
		}
	}
	return sum + int64(whole)*int64(trace.Unit)*users[f.usersOf(trace.Unit, whole)]
}

// Place implements env.Policy.
func (f *cardFGD) Place(o *env.Observation) int { return orFirstLegal(f.ranking.Best(o).Choice, o) }

// Scores implements env.Scorer.
func (f *cardFGD) Scores(dst []float64, o *env.Observation) {
	Cost(func(o *env.Observation, action int) (float64, float64) { return f.rankNode(o, action).First, 0 }).Scores(dst, o)
}

func (f *cardFGD) rank(o *env.Observation, pm int) env.Rank {
	c, best := o.Cluster, env.Unranked
	for action := pm * c.Nodes(); action < (pm+1)*c.Nodes() && considered(c, pm); action++ {
		// A PM that is ranked has room, so a single node needs no second look.
		if c.Nodes() == 1 || o.Legal(action) {
			if rank := f.rankNode(o, action); rank.Beats(&best) {
				best = rank
			}
		}
	}
	return best
}

// rankNode tries each card for a request that shares one, and otherwise those that the cluster would give.
func (f *cardFGD) rankNode(o *env.Observation, action int) env.Rank {
	c, r := o.Cluster, o.Request
	cards, table := c.PMCards(c.PM(action)), f.users[c.Machine(c.PM(action)).Labels]
	if !r.SharesCard() {
		return env.Rank{First: -f.score(o, table, action, c.CardsFor(action, r)), Choice: action}
	}
	best := env.Unranked
	from, to := c.UsableCards(action, r)
	for card := from; card < to; card++ {
		if cards[card] < r.Size[trace.GPU] || !r.Split && slices.Contains(cards[from:card], cards[card]) {
			continue
		}
		if rank := (env.Rank{First: -f.score(o, table, action, 1<<card), Choice: env.OnCard(action, card)}); rank.Beats(&best) {
			best = rank
		}
	}
	return best
}

// score is the sigmoid of the fall in fragmentation, in GPUs, rounded down to whole per cent as the authors do.
func (f *cardFGD) score(o *env.Observation, table [][]int64, action int, taken env.Cards) float64 {
	c, r := o.Cluster, o.Request
	cards := c.PMCards(c.PM(action))
	left := append(make([]trace.Quantity, 0, 8), cards...)
	for card := range taken.All() {
		left[card] -= min(r.Size[trace.GPU], trace.Unit)
	}
	fall, perNode := int64(r.Size[trace.GPU])*f.weight, len(cards)/c.Nodes()
	from, to := c.UsableCards(action, r)
	for node := action; from < to; node, from = node+1, from+perNode {
		cpu := c.Free(node)[trace.CPU]
		fall -= f.usable(table[atMost(f.cpus, cpu)], cards[from:][:perNode])
		fall += f.usable(table[atMost(f.cpus, cpu-r.PerNode[trace.CPU])], left[from:][:perNode])
	}
	gpus := float64(fall) / float64(max(f.weight, 1)) / float64(trace.Unit)
	return math.Floor(100 / (1 + math.Exp(-gpus)))
}
