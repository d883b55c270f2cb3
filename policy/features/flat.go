package features

import "github.com/vmsched/vmsched/env"

func (e *Encoder) addFlat(o *env.Observation) {
	e.addSorted(o, NoAction)
	e.legal = o.AppendMask(e.legal[:0])
	actions, legal := extend(&e.batch.Actions, e.schema.Outputs), e.legal
	for slot := range actions {
		action := e.sorted.Physical(slot)
		if !legal[action] {
			action = NoAction
		}
		actions[slot] = int32(action)
	}
}

func (e *Encoder) addFlatAfterstates(o *env.Observation) {
	add := func(action int) {
		e.addSorted(o, action)
		e.addAfterstate(1, 0)
		e.batch.Actions = append(e.batch.Actions, int32(action))
	}
	add(NoAction)
	e.distinct = likeness.AppendDistinct(e.distinct[:0], o.Cluster, o.Request)
	for _, alike := range e.distinct {
		first := int(alike.PM) * o.Cluster.Nodes()
		node0, node1 := distinctActions(o, first)
		if node0 {
			add(first)
		}
		if node1 {
			add(first + 1)
		}
	}
}

// addSorted adds a column for the sorted cluster as it would stand after an action, or as it stands.
func (e *Encoder) addSorted(o *env.Observation, action int) {
	e.decisionPicks = append(e.decisionPicks, int32(len(e.decisionPicks)))
	record := e.addDecision(o, wholePool(o.Cluster))
	e.sorted.SortAfter(o.Cluster, action, o.Request)
	c, resources := o.Cluster, e.schema.Resources
	for _, pm := range e.sorted.Order {
		for node := pm * c.Nodes(); node < (pm+1)*c.Nodes(); node++ {
			free := c.Free(node)
			if action != NoAction && (node == action || o.Request.Split && node == action+1) {
				left := *free
				left.Sub(&o.Request.PerNode)
				free = &left
			}
			for i, r := range resources {
				record[i] = amount(free[r])
			}
			record = record[len(resources):]
		}
	}
}
