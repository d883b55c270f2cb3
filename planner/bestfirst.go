package planner

import (
	"cmp"
	"math"
	"slices"
)

// sorter reorders a schedule so that the gains come early.
type sorter struct {
	*problem
	stock   stock
	ordered []*batch
	// The batches that open places, of those still to come. Only they can leave others with nowhere to go.
	opening []*batch   // in a legal order
	byClass [][]*batch // by the class of a place that they open
	pending []*batch   // those whose needs gather is seeing to
}

// prospect is a batch that gains, with the moves for each unit of gain when it was last looked at.
type prospect struct {
	*batch
	price float64
}

// bestFirst returns the batches of a schedule in another legal order. The gain that takes the fewest moves
// comes next, with the batches that it needs, unless it uses up places that the rest cannot do without.
func bestFirst(p *problem, batches []*batch) []*batch {
	s := &sorter{problem: p, stock: make(stock, p.classes), byClass: make([][]*batch, p.classes)}
	var prospects []prospect
	for _, b := range batches {
		b.done = false
		if b.gain > 0 {
			prospects = append(prospects, prospect{b, float64(len(b.leaving)) / float64(b.gain)})
		}
		if len(b.leaving) == 0 {
			s.take(b)
		} else if b.enables {
			s.opening = append(s.opening, b)
		}
		for _, o := range b.opens {
			s.byClass[o.class] = append(s.byClass[o.class], b)
		}
	}
	for len(prospects) > 0 && s.advance(prospects) {
		prospects = slices.DeleteFunc(prospects, func(p prospect) bool { return p.done })
		s.opening = slices.DeleteFunc(s.opening, isDone)
	}
	for _, b := range slices.Concat(s.opening, batches) {
		s.take(b)
	}
	return s.ordered
}

func isDone(b *batch) bool { return b.done }

func (s *sorter) take(b *batch) bool {
	if b.done || !s.stock.run(s.problem, b) {
		return false
	}
	s.ordered = append(s.ordered, b)
	return true
}

func (s *sorter) takeBack(keep int) {
	s.stock.undo(s.problem, s.ordered[keep:])
	s.ordered = s.ordered[:keep]
}

// advance takes the best of the likeliest prospects, or else the next batch that opens a place.
func (s *sorter) advance(prospects []prospect) bool {
	const likeliest = 24
	byPrice := func(a, b prospect) int { return cmp.Compare(a.price, b.price) }
	slices.SortStableFunc(prospects, byPrice)
	top, mark := prospects[:min(likeliest, len(prospects))], len(s.ordered)
	for i := range top {
		if top[i].price++; s.gather(top[i].batch) {
			top[i].price = movesForGain(s.ordered[mark:])
		}
		s.takeBack(mark)
	}
	slices.SortStableFunc(top, byPrice)
	for i := range top {
		if s.gather(top[i].batch) && s.canFinish() {
			return true
		}
		s.takeBack(mark)
		top[i].price++
	}
	return len(s.opening) > 0 && s.take(s.opening[0])
}

func movesForGain(batches []*batch) float64 {
	moves, gain := 0, 0
	for _, b := range batches {
		moves, gain = moves+len(b.leaving), gain+b.gain
	}
	return float64(moves) / max(float64(gain), 0.5)
}

// gather takes a batch, after those that it needs. If it fails, some of those may have been taken.
func (s *sorter) gather(b *batch) bool {
	if len(s.pending) == deepest || slices.Contains(s.pending, b) {
		return false
	}
	s.pending = append(s.pending, b)
	defer func() { s.pending = s.pending[:len(s.pending)-1] }()
	if b.after != nil && !b.after.done && !s.gather(b.after) {
		return false
	}
	for class := s.lacking(b); class != noClass; class = s.lacking(b) {
		if opener := s.opener(class); opener == nil || !s.gather(opener) {
			return false
		}
	}
	return s.take(b)
}

// lacking returns a class of which a batch needs more openings than are free, or noClass.
func (s *sorter) lacking(b *batch) int {
	lacking := noClass
	for _, v := range b.leaving {
		class := s.vms[v].class
		if s.stock[class]--; s.stock[class] < 0 {
			lacking = class
		}
	}
	for _, v := range b.leaving {
		s.stock[s.vms[v].class]++
	}
	return lacking
}

// opener returns the batch that looks cheapest of some that open a place for a class, or nil.
func (s *sorter) opener(class int) (best *batch) {
	const most, unready = 64, 3
	lowest, seen := math.Inf(1), 0
	for _, b := range s.byClass[class] {
		if b.done || slices.Contains(s.pending, b) {
			continue
		}
		price := -float64(b.gain)
		for needed := b; needed != nil && !needed.done; needed = needed.after {
			price += float64(len(needed.leaving))
			if s.lacking(needed) != noClass {
				price += unready
			}
		}
		if price < lowest {
			best, lowest = b, price
		}
		if seen++; seen == most {
			break
		}
	}
	return best
}

// canFinish reports whether all the batches that open places can still be made, and if so keeps an order for them.
func (s *sorter) canFinish() bool {
	rest := slices.DeleteFunc(slices.Clone(s.opening), isDone)
	made, _ := s.stock.runAll(s.problem, rest)
	s.stock.undo(s.problem, rest[:made])
	if made == len(rest) {
		s.opening = rest
	}
	return made == len(rest)
}
