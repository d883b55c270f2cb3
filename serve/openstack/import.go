// Package openstack reads the results of two queries on Nova's and Placement's databases, which
// docs/import.md gives.
package openstack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/sheet"
	"github.com/vmsched/vmsched/serve/inventory"
)

// resources holds the ones that Nova counts, by the ending of their columns, with how many of
// Nova's units make one of ours.
var resources = []struct {
	position int
	column   string
	per      float64
}{{trace.CPU, "vcpus", 1}, {trace.Mem, "memory_mb", 1024}, {trace.Disk, "disk_gb", 1}}

// Import reads a file of hosts and a file of instances.
func Import(hostsPath, instancesPath string) (*inventory.Import, error) {
	i := importer{Format: inventory.OpenStack, seen: map[string]bool{}}
	if err := sheet.Read(hostsPath, []string{"host", "vcpus", "memory_mb"}, i.hosts); err != nil {
		return nil, err
	}
	if err := sheet.Read(instancesPath, []string{"uuid", "node", "vcpus", "memory_mb", "created_at", "deleted_at"}, i.instances); err != nil {
		return nil, err
	}
	i.Warnings = i.Settle()
	if i.sharedDisk {
		i.Warnings = append(i.Warnings, "some host has no disk of its own, so instances take none")
	}
	if i.shelved > 0 {
		i.Warnings = append(i.Warnings, fmt.Sprintf("instances that are on no host, such as shelved ones, and are left out: %d", i.shelved))
	}
	i.Summary = fmt.Sprintf(`%d hosts, %d running instances, %d instances in the trace.
Modelled: vCPUs, memory, local disk, reserves, allocation ratios, disabled hosts, and
  %d instances in anti-affinity groups
Not modelled: affinity groups of %d instances; and aggregates, zones, traits, PCI devices and NUMA pinning, which the export does not show
`, len(i.Hosts), len(i.Running), len(i.seen)-i.shelved, i.apart, i.together)
	return &i.Import, nil
}

type importer struct {
	inventory.Import
	seen                     map[string]bool // the instances
	sharedDisk               bool            // some host has none of its own
	shelved, apart, together int
}

// text returns a cell, with SQL's NULL as nothing.
func text(s *sheet.Reader, c sheet.Column) string {
	cell := s.Text(c)
	if strings.EqualFold(cell, "null") || cell == `\N` {
		return ""
	}
	return cell
}

// number returns a cell that is from 0 to 10^9, or 0 if there is none.
func number(s *sheet.Reader, c sheet.Column) float64 {
	if text(s, c) == "" {
		return 0
	}
	x := s.Float(c)
	if x < 0 || x > 1e9 {
		s.Fail(c, "%g is out of range", x)
	}
	return x
}

// size is number, but CPU and memory must be given.
func size(s *sheet.Reader, c sheet.Column, resource int) float64 {
	if resource <= trace.Mem && text(s, c) == "" {
		s.Fail(c, "the amount is missing")
	}
	return number(s, c)
}

func date(s *sheet.Reader, c sheet.Column) time.Time {
	t, ok := s.Date(c)
	if !ok {
		s.Fail(c, "%.40q is not a date like 2024-01-31 09:30:00", s.Cell(c))
	}
	return t
}

func (i *importer) hosts(s *sheet.Reader) {
	name, disabled := s.Column("host"), s.Column("disabled")
	var total, reserved, ratio [trace.Extra]sheet.Column
	for _, r := range resources {
		total[r.position] = s.Column(r.column)
		reserved[r.position] = s.Column("reserved_" + r.column)
		ratio[r.position] = s.Column("ratio_" + r.column)
	}
	names := map[string]bool{}
	for s.Next() {
		h := inventory.Host{Name: text(s, name), Closed: number(s, disabled) != 0}
		if h.Name == "" || names[h.Name] || strings.EqualFold(h.Name, "total") {
			s.Fail(name, "each row needs a host of its own")
		}
		names[h.Name] = true
		for _, r := range resources {
			h.Size[r.position] = trace.Amount(size(s, total[r.position], r.position) / r.per)
			h.Reserved[r.position] = trace.Amount(number(s, reserved[r.position]) / r.per)
			h.Overcommit[r.position] = number(s, ratio[r.position])
		}
		i.sharedDisk = i.sharedDisk || h.Size[trace.Disk] == 0
		i.Hosts = append(i.Hosts, h)
	}
}

func (i *importer) instances(s *sheet.Reader) {
	id, node, created, deleted := s.Column("uuid"), s.Column("node"), s.Column("created_at"), s.Column("deleted_at")
	project := s.Column("project_id")
	group := s.Column("server_group")
	policy := s.Column("policy")
	rules := s.Column("rules")
	var amount [trace.Extra]sheet.Column
	for _, r := range resources {
		amount[r.position] = s.Column(r.column)
	}
	if i.sharedDisk {
		amount[trace.Disk] = sheet.Absent
	}
	for s.Next() {
		vm := inventory.VM{ID: text(s, id), Name: text(s, id), Host: text(s, node), Start: date(s, created)}
		if vm.ID == "" || i.seen[vm.ID] {
			s.Fail(id, "each instance needs a uuid of its own")
		}
		i.seen[vm.ID] = true
		gone := text(s, deleted) != ""
		if vm.Host == "" && !gone {
			i.shelved++
			continue
		}
		for _, r := range resources {
			vm.Size[r.position] = trace.Amount(size(s, amount[r.position], r.position) / r.per)
		}
		vm.Terms.Group = cmp.Or(text(s, group), text(s, project))
		switch text(s, policy) {
		case "anti-affinity":
			vm.Terms.Limit = serversPerHost(s, rules)
			i.apart++
		case "affinity":
			i.together++
		}
		i.add(inventory.Event{Time: vm.Start, VM: &vm})
		if !gone {
			i.Running = append(i.Running, vm)
			continue
		}
		end := date(s, deleted)
		if end.Before(vm.Start) {
			s.Fail(deleted, "the instance is deleted before it is created")
		}
		i.add(inventory.Event{Time: end, VM: &vm, Deleted: true})
	}
}

func (i *importer) add(e inventory.Event) {
	i.Events = append(i.Events, e)
	if e.Time.After(i.Time) {
		i.Time = e.Time
	}
}

// serversPerHost returns the limit in the rules of an anti-affinity group.
func serversPerHost(s *sheet.Reader, c sheet.Column) int {
	var rules struct {
		Limit json.Number `json:"max_server_per_host"` // Nova stores it as text
	}
	if err := json.Unmarshal([]byte(cmp.Or(text(s, c), "{}")), &rules); err != nil {
		s.Fail(c, "%.40q is not the JSON of a group's rules", s.Cell(c))
	}
	limit, _ := rules.Limit.Int64() // 0 if there is none
	return max(int(limit), 1)
}
