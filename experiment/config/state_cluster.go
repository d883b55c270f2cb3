package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// Cluster returns a new cluster on which the residents run. The ID of a VM is its index in Residents.
func (s *State) Cluster() (*env.Cluster, error) {
	c, err := env.NewCluster(s.Layout)
	if err != nil {
		return nil, err
	}
	// VMs that name their cards come first, and then those that take most, so that the others fill the gaps.
	order := make([]int, len(s.Residents))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &s.Residents[i], &s.Residents[j]
		return cmp.Or(len(b.Cards)-len(a.Cards), cmp.Compare(b.Size[trace.GPU], a.Size[trace.GPU]))
	})
	for _, i := range order {
		if _, err := c.Adopt(&s.Residents[i], i); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// PMName returns what files call a PM: its name, or else its number.
func (s *State) PMName(pm int) string {
	if pm < len(s.Layout.Names) {
		return s.Layout.Names[pm]
	}
	return strconv.Itoa(pm)
}

// FindPMs returns the PMs of some names or numbers. Where names are numbers themselves, only names count,
// lest a slip pick another PM.
func (s *State) FindPMs(names []string) (pms []int, err error) {
	index := newPMIndex(s.Layout)
	numeric := slices.ContainsFunc(s.Layout.Names, func(name string) bool {
		_, err := strconv.Atoi(name)
		return err == nil
	})
	for _, name := range names {
		pm, err := index.find(name)
		if numeric && (err != nil || s.PMName(pm) != name) {
			err = fmt.Errorf("no PM is called %.60q", name)
		}
		if err != nil {
			return nil, err
		}
		pms = append(pms, pm)
	}
	return pms, nil
}
