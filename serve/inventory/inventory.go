// Package inventory writes what was found in a real cluster as the files that the other commands
// read: a node list, a state file, a trace and a config that names them.
package inventory

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/sheet"
)

// The names of the files.
const (
	NodesFile  = "nodes.csv"
	StateFile  = "state.csv"
	TraceFile  = "trace.csv"
	ConfigFile = "cluster.yaml"
)

// Files lists them all.
func Files() []string { return []string{NodesFile, StateFile, TraceFile, ConfigFile} }

// Format is the resources that the files have columns for, in the order of a Vector.
type Format []string

// The formats of the two kinds of cluster. A Kubernetes node also has a limit on its pods.
var (
	OpenStack  = Format{"cpu", "mem", "gpu", "disk"}
	Kubernetes = Format{"cpu", "mem", "gpu", "disk", "pods"}
)

// Host is a row of the node list.
type Host struct {
	Name           string
	Size, Reserved trace.Vector
	Overcommit     [trace.Resources]float64 // 0 means 1
	Labels         []string
	Closed         bool
}

func (h *Host) ratio(resource int) float64 { return cmp.Or(h.Overcommit[resource], 1) }

// room returns what VMs may take of a resource.
func (h *Host) room(resource int) trace.Quantity {
	return trace.Quantity(float64(h.Size[resource]-h.Reserved[resource]) * h.ratio(resource))
}

// VM is a virtual machine or a pod.
type VM struct {
	ID    string // never used twice
	Name  string // unique among those that are running
	Host  string
	Size  trace.Vector
	Terms trace.Terms
	Start time.Time
}

// Event is a row of the trace.
type Event struct {
	Time    time.Time // zero for a VM that was running before the trace began
	VM      *VM
	Deleted bool

	position int // before sorting
}

// SortEvents orders events by time, keeping the order within an instant.
func SortEvents(events []Event) {
	for i := range events { // on millions of events, a stable sort takes several times as long
		events[i].position = i
	}
	slices.SortFunc(events, func(a, b Event) int { return cmp.Or(a.Time.Compare(b.Time), a.position-b.position) })
}

// Snapshot is a cluster at one time.
type Snapshot struct {
	Format  Format
	Time    time.Time
	Hosts   []Host
	Running []VM
}

// Settle sorts the snapshot and makes it one that the simulator accepts. It returns what it had to change, in words.
func (s *Snapshot) Settle() (notes []string) {
	slices.SortFunc(s.Hosts, func(a, b Host) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(s.Running, func(a, b VM) int { return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.Name, b.Name)) })
	used := make(map[string]*trace.Vector, len(s.Hosts))
	for _, h := range s.Hosts {
		used[h.Name] = new(trace.Vector)
	}
	for i, vm := range s.Running {
		if total := used[vm.Host]; total != nil {
			total.Add(&s.Running[i].Size)
		}
	}
	var grown, useless, homeless []string
	for i := range s.Hosts {
		h := &s.Hosts[i]
		if h.growTo(used[h.Name]) {
			grown = append(grown, h.Name)
		}
		if h.room(trace.CPU) <= 0 || h.room(trace.Mem) <= 0 {
			useless = append(useless, h.Name)
			delete(used, h.Name)
		}
	}
	s.Hosts = slices.DeleteFunc(s.Hosts, func(h Host) bool { return used[h.Name] == nil })
	s.Running = slices.DeleteFunc(s.Running, func(vm VM) bool {
		if used[vm.Host] == nil {
			homeless = append(homeless, vm.Name)
		}
		return used[vm.Host] == nil
	})
	note := func(what string, names []string) {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d, such as %s", what, len(names), names[0]))
		}
	}
	note("hosts that hold more than their capacity, and are listed as large enough", grown)
	note("hosts that offer no CPU or no memory, and are left out", useless)
	note("VMs on a host that is not listed, which are left out of the state", homeless)
	return notes
}

// growTo makes the host large enough for what it holds, and reports whether it was not.
func (h *Host) growTo(used *trace.Vector) (grown bool) {
	for r, amount := range used {
		if amount > h.room(r) {
			h.Size[r] = h.Reserved[r] + trace.Amount(math.Ceil(1000*amount.Float()/h.ratio(r))/1000)
			grown = true
		}
	}
	return grown
}

// Write replaces the node list and the state file in dir.
func (s *Snapshot) Write(dir string) error {
	if err := atomicfile.Write(filepath.Join(dir, NodesFile), s.nodeList()); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, StateFile), s.state())
}

func (s *Snapshot) nodeList() []byte {
	sizes := slices.Clone(s.Format)
	for r := trace.Extra; r < len(sizes); r++ {
		sizes[r] = "max_" + sizes[r]
	}
	rows := [][]string{slices.Concat([]string{"name", "numa_nodes"}, sizes, []string{
		"reserved_cpu", "reserved_mem", "reserved_gpu", "reserved_disk", "cpu_overcommit", "mem_overcommit", "disk_overcommit", "closed", "labels",
	})}
	for _, h := range s.Hosts {
		for r := trace.Extra; r < len(s.Format); r++ {
			h.Size[r] -= h.Reserved[r] // these have no column of reserves
		}
		rows = append(rows, slices.Concat([]string{sheet.Literal(h.Name), "1"}, amounts(h.Size[:len(s.Format)]), amounts(h.Reserved[:trace.Extra]), []string{
			number(h.ratio(trace.CPU)), number(h.ratio(trace.Mem)), number(h.ratio(trace.Disk)), strconv.FormatBool(h.Closed), strings.Join(h.Labels, "|"),
		}))
	}
	return encode(rows)
}

var termColumns = []string{"group", "limit", "labels", "pinned"}

func (f Format) request(vm *VM) []string {
	t := &vm.Terms
	return append(amounts(vm.Size[:len(f)]), sheet.Literal(t.Group), strconv.Itoa(t.Limit), string(t.Accepts), strconv.FormatBool(t.Pinned))
}

func (s *Snapshot) state() []byte {
	rows := [][]string{slices.Concat([]string{"vm", "pm", "node", "age"}, s.Format, termColumns)}
	for i := range s.Running {
		vm := &s.Running[i]
		age := math.Round(max(s.Time.Sub(vm.Start), 0).Seconds())
		rows = append(rows, append([]string{sheet.Literal(vm.Name), sheet.Literal(vm.Host), "0", number(age)}, s.Format.request(vm)...))
	}
	return encode(rows)
}

// The words in the type column of a trace.
const (
	Create = "create"
	Delete = "delete"
)

// TraceHeader returns the first line of a trace. Every row starts with the VM's id and the type.
func (f Format) TraceHeader() []byte {
	return encode([][]string{slices.Concat([]string{"vmid", "type", "time", "name", "host"}, f, termColumns)})
}

// TraceRows returns the lines of some events.
func (f Format) TraceRows(events []Event) []byte {
	var text bytes.Buffer
	lines, noRequest := csv.NewWriter(&text), make([]string, len(f)+len(termColumns))
	var row []string
	for _, e := range events {
		kind, at := Create, ""
		if e.Deleted {
			kind = Delete
		}
		if !e.Time.IsZero() {
			at = e.Time.UTC().Format("2006-01-02T15:04:05.000Z")
		}
		request := noRequest
		if !e.Deleted {
			request = f.request(e.VM)
		}
		row = append(row[:0], sheet.Literal(e.VM.ID), kind, at, sheet.Literal(e.VM.Name), sheet.Literal(e.VM.Host))
		row = append(row, request...)
		_ = lines.Write(row) // a buffer cannot fail
	}
	lines.Flush()
	return text.Bytes()
}

// WriteConfig writes the config that names the node list and the trace beside it.
func WriteConfig(dir string) error {
	text := fmt.Sprintf("# Give this after a scenario: -config fleet -config %s\ncluster_args:\n  nodes: %s\ntrace:\n  path: %s\n", ConfigFile, NodesFile, TraceFile)
	return atomicfile.Write(filepath.Join(dir, ConfigFile), []byte(text))
}

func amounts(quantities []trace.Quantity) []string {
	cells := make([]string, len(quantities))
	for i, q := range quantities {
		cells[i] = number(q.Float())
	}
	return cells
}

func number(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

func encode(rows [][]string) []byte {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // a buffer cannot fail
	return text.Bytes()
}
