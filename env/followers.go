package env

import (
	"iter"
	"sync"
)

// Witness is attached state that learns from a cluster's past, such as an estimate of lifetimes.
// It is told of every VM from the time that it is attached, and a copy goes with each copy of the cluster.
type Witness interface {
	// Arrived is called once a VM has started, and Leaving just before one is removed.
	Arrived(c *Cluster, slot Slot)
	Leaving(c *Cluster, slot Slot)
	// Moved is called once a VM has moved, and once a move has been taken back.
	Moved(c *Cluster, slot Slot)
	Clone() Witness
}

// followers is the state that others keep beside a cluster, and the order in which its PMs last changed.
type followers struct {
	mu        sync.Mutex // orders calls of Attached; changes to the cluster are exclusive already
	attached  []attachment
	witnesses []Witness

	// While anything is attached, the PMs form a list from the latest change back.
	changes []change // by PM
	latest  int32
	version uint64
}

type attachment struct{ key, value any }

type change struct {
	version        uint64
	earlier, later int32
}

const endOfList = -1

// Attached returns the state that is kept beside a cluster under a key, which build makes on first use.
// Unless it is a Witness it is a cache, which copies of the cluster do without. Goroutines that share
// the cluster share the state, so it needs a lock if reading changes it. build must not call Attached.
func Attached[T any](c *Cluster, key any, build func() T) T {
	f := &c.followers
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, a := range f.attached {
		if a.key == key {
			return a.value.(T)
		}
	}
	value := build()
	c.attach(key, value)
	return value
}

func (c *Cluster) attach(key, value any) {
	f := &c.followers
	f.attached = append(f.attached, attachment{key, value})
	if w, is := value.(Witness); is {
		f.witnesses = append(f.witnesses, w)
	}
	if len(f.attached) == 1 {
		f.changes, f.latest = f.changes[:0], endOfList
		for pm := range c.PMs() {
			f.record(int32(pm))
		}
	}
}

func (c *Cluster) reportMove(slot Slot) {
	for _, w := range c.followers.witnesses {
		w.Moved(c, slot)
	}
}

func (f *followers) clear() { f.attached, f.witnesses = nil, nil }

// inheritFollowers gives c copies of source's witnesses, to which every PM looks changed.
func (c *Cluster) inheritFollowers(source *Cluster) {
	f := &c.followers
	f.clear()
	source.followers.mu.Lock()
	defer source.followers.mu.Unlock()
	f.version = source.followers.version
	for _, a := range source.followers.attached {
		if w, is := a.value.(Witness); is {
			c.attach(a.key, w.Clone())
		}
	}
}

// touch notes that a PM has changed.
func (c *Cluster) touch(pm int) {
	if len(c.followers.attached) > 0 {
		c.followers.record(int32(pm))
	}
}

// record moves a PM to the head of the list.
func (f *followers) record(pm int32) {
	f.version++
	switch {
	case int(pm) == len(f.changes):
		f.changes = append(f.changes, change{})
	case pm == f.latest:
		f.changes[pm].version = f.version
		return
	default:
		old := f.changes[pm]
		f.changes[old.later].earlier = old.earlier
		if old.earlier != endOfList {
			f.changes[old.earlier].later = old.later
		}
	}
	f.changes[pm] = change{f.version, f.latest, endOfList}
	if f.latest != endOfList {
		f.changes[f.latest].later = pm
	}
	f.latest = pm
}

// Cursor remembers when attached state last looked at its cluster. To the zero value every PM is new.
type Cursor struct{ version uint64 }

// Changed yields, once each, the PMs that are new or whose VMs or legality have changed since the cursor
// was last used, and then moves the cursor on. It serves only state that is attached to c.
func (c *Cluster) Changed(cursor *Cursor) iter.Seq[int] {
	return func(yield func(int) bool) {
		f := &c.followers
		for pm := f.latest; pm != endOfList && f.changes[pm].version > cursor.version; pm = f.changes[pm].earlier {
			if !yield(int(pm)) {
				return
			}
		}
		cursor.version = f.version
	}
}
