package env

import (
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/env/trace"
)

// Cards is a set of a PM's GPU cards, which are numbered from 0, those of node 0 first.
type Cards uint64

// All yields the numbers of the cards, lowest first.
func (s Cards) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for left := s; left != 0 && yield(bits.TrailingZeros64(uint64(left))); left &= left - 1 {
		}
	}
}

// String lists the numbers of the cards, with spaces between.
func (s Cards) String() string {
	var numbers []string
	for card := range s.All() {
		numbers = append(numbers, strconv.Itoa(card))
	}
	return strings.Join(numbers, " ")
}

const (
	anyCard   = -1
	cardShift = 24 // a choice keeps its card above this many bits of action
)

// OnCard returns the choice of an action and of the card, numbered within the PM, for a VM that takes
// at most one GPU. A policy may return it in place of the action. A bare action takes the fullest card
// that fits, and the lowest of those.
func OnCard(action, card int) int { return action | (card+1)<<cardShift }

// SplitChoice is the reverse of OnCard. The card of a bare action is -1.
func SplitChoice(choice int) (action, card int) {
	if choice < 0 {
		return choice, anyCard
	}
	return choice & (1<<cardShift - 1), choice>>cardShift - 1
}

// PMCards returns what is free on each card of a PM. The caller must not change it.
func (c *Cluster) PMCards(pm int) []trace.Quantity {
	return c.cards[c.pms[pm].firstCard:][:c.cardsPerNode(pm)<<c.shift]
}

// NodeCards is the part of PMCards on the node that an action names.
func (c *Cluster) NodeCards(action int) []trace.Quantity {
	pm := c.PM(action)
	n := c.cardsPerNode(pm)
	return c.cards[int(c.pms[pm].firstCard)+action&int(c.shift)*n:][:n]
}

// UsableCards returns the range of card numbers on the nodes that r would use at action.
func (c *Cluster) UsableCards(action int, r *Request) (from, to int) {
	n := c.cardsPerNode(c.PM(action))
	from = action & int(c.shift) * n
	return from, from + n*r.nodes()
}

// CardsFor returns the cards that r would take under a legal choice.
func (c *Cluster) CardsFor(choice int, r *Request) Cards {
	action, card := SplitChoice(choice)
	return c.chooseCards(action, card, r)
}

func (c *Cluster) cardsPerNode(pm int) int { return int(c.Capacity(pm)[trace.GPU] / trace.Unit) }

// chooseCards returns the cards that r takes at action, or none if they are not free. The odd card
// is the wanted one, unless that is anyCard.
func (c *Cluster) chooseCards(action, wanted int, r *Request) (chosen Cards) {
	pm := c.PM(action)
	cards, perNode := c.PMCards(pm), c.cardsPerNode(pm)
	from, to := c.UsableCards(action, r)
	for first := from; first < to && r.nodeCards > 0; first += perNode {
		missing := r.nodeCards
		for card := first; card < first+perNode && missing > 0; card++ {
			if cards[card] == trace.Unit {
				chosen |= 1 << card
				missing--
			}
		}
		if missing > 0 {
			return 0
		}
	}
	if !r.oddCard {
		return chosen
	}
	odd := anyCard
	for card := from; card < to; card++ {
		usable := cards[card] >= r.perCard && chosen>>card&1 == 0 && (wanted == anyCard || wanted == card)
		if usable && (odd == anyCard || cards[card] < cards[odd]) {
			odd = card
		}
	}
	if odd == anyCard {
		return 0
	}
	return chosen | 1<<odd
}

// heldCards returns the cards of a VM that is running already: those listed, or else ones that fit.
func (c *Cluster) heldCards(action int, listed []int, r *Request) (held Cards, err error) {
	if len(listed) == 0 && r.perCard > 0 {
		if held = c.chooseCards(action, anyCard, r); held == 0 {
			return c.emptiestCards(action, r)
		}
		return held, nil
	}
	for _, card := range listed {
		if card < 0 || card >= len(c.PMCards(c.PM(action))) {
			return 0, fmt.Errorf("the PM has no card %d", card)
		}
		held |= 1 << card
	}
	if count := bits.OnesCount64(uint64(held)); trace.Quantity(count)*r.perCard != r.Size[trace.GPU] || r.perCard == 0 && count > 0 {
		return 0, fmt.Errorf("it has %g GPUs, which do not go with %d cards", r.Size[trace.GPU].Float(), count)
	}
	return held, nil
}

// emptiestCards returns cards for a running VM whose GPUs do not fit, which leaves some of them overfull.
func (c *Cluster) emptiestCards(action int, r *Request) (held Cards, err error) {
	cards := c.PMCards(c.PM(action))
	from, to := c.UsableCards(action, r)
	for range r.Size[trace.GPU] / r.perCard {
		emptiest := anyCard
		for card := from; card < to; card++ {
			if held>>card&1 == 0 && (emptiest == anyCard || cards[card] > cards[emptiest]) {
				emptiest = card
			}
		}
		if emptiest == anyCard {
			return 0, fmt.Errorf("it has %g GPUs, and its place has only %d cards", r.Size[trace.GPU].Float(), to-from)
		}
		held |= 1 << emptiest
	}
	return held, nil
}

// addToCards adds an amount to what is free on some cards of a PM.
func (c *Cluster) addToCards(pm int, set Cards, amount trace.Quantity) {
	cards, perNode := c.PMCards(pm), c.cardsPerNode(pm)
	for card := range set.All() {
		action := pm<<c.shift + card/perNode
		c.prints[action] += mix(uint64(cards[card]+amount)) - mix(uint64(cards[card]))
		c.free[action][trace.GPU] += amount
		cards[card] += amount
	}
}
