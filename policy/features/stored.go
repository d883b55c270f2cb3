package features

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/internal/kernel"
)

// The names of nodes in a policy file. They are part of its format.
var (
	kindNames = []string{
		OwnFree: "own_free", SiblingFree: "sibling_free", Capacity: "capacity", Position: "position", Placing: "placing",
		Need: "need", Split: "split", TotalFree: "total_free", TotalCapacity: "total_capacity", PMCount: "pm_count",
		SortedFree: "sorted_free", Constant: "constant", Total: "total",
		StayingVMs: "staying_vms", StayingCores: "staying_cores", Index: "index", Mates: "mates", Kin: "kin", Crowding: "crowding",
		Contention: "contention", WholeCards: "whole_cards", CardFree: "card_free", LeftoverChange: "leftover_change",
		Lasts: "lasts", Busy: "busy", Ebb: "ebb", Shelter: "shelter", PMsOn: "pms_on",
	}
	opNames = []string{
		kernel.Add: "add", kernel.Sub: "sub", kernel.Mul: "mul", kernel.Div: "div",
		kernel.Min: "min", kernel.Max: "max", kernel.Less: "less", kernel.Floor: "floor",
	}
)

// String returns the name of a kind other than Operation.
func (k Kind) String() string { return kindNames[k] }

// MarshalText writes a node as its name and its arguments, such as "add 3 7".
func (n Node) MarshalText() ([]byte, error) {
	switch n.Kind {
	case Operation:
		return fmt.Append(nil, opNames[n.Op], " ", n.A, n.B), nil
	case Total:
		return fmt.Append(nil, kindNames[n.Kind], " ", n.A), nil
	case Constant:
		return fmt.Append(nil, kindNames[n.Kind], " ", n.Value), nil
	}
	return fmt.Append(nil, kindNames[n.Kind], " ", n.Resource, n.Slot), nil
}

// UnmarshalText is the reverse of MarshalText.
func (n *Node) UnmarshalText(text []byte) (err error) {
	name, arguments, _ := strings.Cut(string(text), " ")
	op, kind := slices.Index(opNames, name), Kind(slices.Index(kindNames, name))
	*n = Node{Kind: kind}
	switch {
	case name == "" || op < 0 && kind < 0:
		err = errors.New("unknown name")
	case op >= 0:
		*n = Node{Kind: Operation, Op: kernel.Op(op)}
		_, err = fmt.Sscan(arguments, &n.A, &n.B)
	case kind == Total:
		_, err = fmt.Sscan(arguments, &n.A)
	case kind == Constant:
		_, err = fmt.Sscan(arguments, &n.Value)
	default:
		_, err = fmt.Sscan(arguments, &n.Resource, &n.Slot)
	}
	if err != nil {
		return fmt.Errorf("feature %q: %w", text, err)
	}
	return nil
}

// maxNodes is several times what the largest flat network declares.
const maxNodes = 50_000

// validate checks a graph that may come from a file. inputs gives the rows of the raw inputs that
// exist; those below pmRows describe a PM, and are all that a total may read.
func (g *Graph) validate(inputs map[Node]int, pmRows int, flat bool) error {
	outside := func(at int) bool { return at < 0 || at >= len(g.Nodes) }
	if len(g.Nodes) > maxNodes || len(g.Outputs) > maxNodes || len(g.Outputs) == 0 ||
		slices.ContainsFunc(g.Outputs, outside) || g.State < 0 || g.State > len(g.Outputs) {
		return errors.New("the features' outputs are out of range")
	}
	ofPM, summed := make([]bool, len(g.Nodes)), map[int]bool{}
	for at, n := range g.Nodes {
		row, valid := inputs[n]
		earlier := min(n.A, n.B) >= 0 && max(n.A, n.B) < at
		switch n.Kind {
		case Constant:
			valid, ofPM[at] = !math.IsNaN(float64(n.Value)), true
		case Operation:
			valid, ofPM[at] = earlier, earlier && ofPM[n.A] && ofPM[n.B]
		case Total:
			valid = earlier && ofPM[n.A] && !flat && !summed[n.A] && len(summed) < len(g.Outputs)
			summed[n.A] = true
		default:
			ofPM[at] = row < pmRows
			valid = valid && (!flat || !ofPM[at] && n.Kind != Placing)
		}
		if !valid {
			return fmt.Errorf("feature %d reads something that it cannot", at)
		}
	}
	return nil
}
