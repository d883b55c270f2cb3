package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/sheet"
)

// StateFile says how to read the VMs that are running in a cluster, a row for each.
type StateFile struct {
	Path              settings.Path `yaml:"path" shorthand:"true" doc:"The file, as with -state."`
	trace.Mapping     `yaml:",inline"`
	trace.TermColumns `yaml:",inline"`
	PM                string  `yaml:"pm,omitempty" doc:"The column of the PM that a VM is on: its name, or its number from 0."`
	Node              string  `yaml:"node,omitempty" doc:"The column of its NUMA node, 0 or 1. Without one, a VM is on the node with more room."`
	Cards             string  `yaml:"cards,omitempty" doc:"The column of its GPU cards, counted from 0 within the PM, with spaces between."`
	Age               string  `yaml:"age,omitempty" doc:"The column of how long it has run."`
	TimeUnit          float64 `yaml:"time_unit,omitempty" range:"0,1e9" doc:"The seconds in one unit of the ages, where the header gives none; unset means 1."`
}

const stateKey = "cluster_args.state"

// State is a cluster with the VMs that are running in it.
type State struct {
	Layout    env.Layout
	Residents []env.Resident // in the order of the file
	Reading   trace.Reading
	// Unsized is the first line, if any, whose VM is on a PM but is left out, since it has no size.
	Unsized int
}

// namedByState reports whether the cluster is to have just the PMs that a state file names.
func (c *Cluster) namedByState() bool {
	return c.State != nil && c.State.Path != "" && len(c.Groups) == 0 && len(c.Names) == 0
}

// ReadState reads the file that cluster_args.state names, and returns nil if it names none.
//
// With a node list, groups or names, the layout is the cluster's. Otherwise it has just the PMs that
// the file names, under those names: in rising order if all are numbers, and else in order of first use.
func (c *Config) ReadState() (*State, error) {
	file := c.Cluster.State
	if file == nil || file.Path == "" {
		return nil, nil //nolint:nilnil // no state is not an error
	}
	mapping, err := c.Cluster.withExtras(file.Mapping, stateKey)
	if err != nil {
		return nil, err
	}
	t, err := trace.OpenTable(string(file.Path), mapping, stateKey, trace.VMRows)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	r := &stateReader{Table: t, cluster: c.Cluster}
	r.readRows(file)
	if t.Err() == nil && len(r.Residents) > 0 {
		if err := r.locate(); err != nil {
			return nil, err
		}
	}
	if r.Reading, err = t.Finish(); err != nil {
		return nil, err
	}
	if len(r.Residents) == 0 {
		if c.Cluster.namedByState() {
			return nil, fmt.Errorf("%s: %s", file.Path, strings.Join(append([]string{"it has no VM, so it names no PM"}, r.Reading.Notes...), "; "))
		}
		r.Layout, err = c.Cluster.Layout()
	}
	return &r.State, err
}

// noNode stands for the NUMA node of a VM whose row gives none.
const noNode = -1

type stateReader struct {
	*trace.Table
	State
	cluster Cluster
	hosts   []string // the pm cell of each resident
	lines   []int
}

func (r *stateReader) readRows(file *StateFile) {
	// Kubernetes calls a PM a node, so a column of that name is the PM's if no other is.
	pm := r.Need("pm", file.PM, "pm|host|hostname|host_name|hypervisor|hypervisor_hostname|machine|machine_id|server|node_name|node")
	nodeNames := "numa_node|numa|node"
	if pm != sheet.Absent && sheet.Fold(r.Names()[pm]) == "node" {
		nodeNames = "numa_node|numa"
	}
	node := r.Find("node", file.Node, nodeNames)
	cards := r.Find("cards", file.Cards, "cards")
	age := r.FindTime("age", file.Age, "age|uptime", file.TimeUnit)
	r.FindTerms(file.TermColumns)
	r.OnUnsized = func() {
		if r.Unsized == 0 && !r.Missing(pm) {
			r.Unsized = r.Line()
		}
	}
	for r.Next() {
		if r.Missing(pm) {
			r.SkipUnplaced()
			continue
		}
		vm := env.Resident{Node: noNode, Size: r.Request(), Terms: r.Terms(), Cards: r.cards(cards)}
		if !r.Missing(node) {
			if vm.Node = r.Int(node); vm.Node < 0 || vm.Node >= r.cluster.numaNodes() {
				r.Fail(node, "a PM has no NUMA node %d; check cluster_args.double_numa, or set %s.node to none", vm.Node, stateKey)
			}
		}
		if !r.Missing(age.Column) {
			if vm.Age = r.Duration(age); vm.Age < 0 {
				r.Fail(age.Column, "%.40s is negative", r.Cell(age.Column))
			}
		}
		if len(r.Residents)+r.Copies > maxResidents {
			r.Fail(sheet.Absent, "more than the limit of %d VMs", maxResidents)
			return
		}
		for nth := range r.Copies {
			vm.Name = cmp.Or(r.ID(nth), strconv.Itoa(len(r.Residents)))
			r.Residents = append(r.Residents, vm)
			r.hosts = append(r.hosts, norm.NFC.String(r.Text(pm)))
			r.lines = append(r.lines, r.Line())
		}
	}
}

const maxResidents = 20_000_000

func (r *stateReader) cards(c sheet.Column) (cards []int) {
	if r.Missing(c) {
		return nil
	}
	for _, text := range strings.FieldsFunc(r.Cell(c), func(mark rune) bool { return strings.ContainsRune(" ,;|", mark) }) {
		card, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
		if err != nil || card < 0 || card >= env.MaxCards || slices.Contains(cards, card) {
			r.Fail(c, "%.40q is not a list of different cards from 0 to %d, such as \"0 1\"", r.Cell(c), env.MaxCards-1)
		}
		cards = append(cards, card)
	}
	return cards
}

// locate makes the layout and puts each resident on its PM and its node.
func (r *stateReader) locate() (err error) {
	if c := &r.cluster; c.namedByState() {
		c.Names = distinct(r.hosts)
		if c.N = len(c.Names); c.N > maxPMs {
			return fmt.Errorf("%s: more than the limit of %d PMs", c.State.Path, maxPMs)
		}
	}
	if r.Layout, err = r.cluster.Layout(); err != nil {
		return err
	}
	index, lineOf := newPMIndex(r.Layout), make(map[string]int, len(r.Residents))
	for i := range r.Residents {
		vm := &r.Residents[i]
		if vm.PM, err = index.find(r.hosts[i]); err != nil {
			r.FailAt(r.lines[i], "%v; %s.except drops rows", err, stateKey)
		}
		if line, twice := lineOf[vm.Name]; twice {
			r.FailAt(r.lines[i], "the VM %.60q is on line %d too; %s.id may list several columns, or be none", vm.Name, line, stateKey)
		}
		lineOf[vm.Name] = r.lines[i]
	}
	chooseNodes(r.Layout, r.Residents)
	return nil
}

// distinct returns the different names: in rising order if all are numbers, and else in order of first use.
func distinct(names []string) []string {
	order, numbers := map[string]int{}, map[string]int{}
	for i, name := range slices.Backward(names) {
		order[name] = i
		if number, err := strconv.Atoi(name); err == nil {
			numbers[name] = number
		}
	}
	if len(numbers) < len(order) {
		numbers = order
	}
	return slices.SortedFunc(maps.Keys(order), func(a, b string) int { return cmp.Or(cmp.Compare(numbers[a], numbers[b]), order[a]-order[b]) })
}

// chooseNodes gives a NUMA node to the residents that have none: the largest first, each to the node that it leaves less full.
func chooseNodes(layout env.Layout, residents []env.Resident) {
	used := map[int]*[2]trace.Vector{}
	var open []*env.Resident
	for i := range residents {
		vm := &residents[i]
		if used[vm.PM] == nil {
			used[vm.PM] = new([2]trace.Vector)
		}
		split := vm.Terms.Split == trace.SplitAlways || vm.Terms.Split == trace.SplitByMemory && vm.Size[trace.Mem] > layout.SplitAbove
		switch cards := int(layout.Machines[vm.PM].Capacity[trace.GPU] / trace.Unit); {
		case layout.Nodes == 1 || split:
			vm.Node = 0
			continue
		case vm.Node == noNode && len(vm.Cards) > 0 && cards > 0:
			vm.Node = min(vm.Cards[0]/cards, 1)
		case vm.Node == noNode:
			open = append(open, vm)
			continue
		}
		used[vm.PM][vm.Node].Add(&vm.Size)
	}
	fullness := func(vm *env.Resident, beside trace.Vector) (most float64) {
		for r, capacity := range layout.Machines[vm.PM].Capacity {
			most = max(most, float64(beside[r]+vm.Size[r])/float64(max(capacity, 1)))
		}
		return most
	}
	slices.SortStableFunc(open, func(a, b *env.Resident) int {
		return cmp.Compare(fullness(b, trace.Vector{}), fullness(a, trace.Vector{}))
	})
	for _, vm := range open {
		nodes := used[vm.PM]
		if vm.Node = 0; fullness(vm, nodes[1]) < fullness(vm, nodes[0]) {
			vm.Node = 1
		}
		nodes[vm.Node].Add(&vm.Size)
	}
}
