package env

import "sync"

// scannedPMs is the size up to which looking at every PM is quicker than keeping an index.
const scannedPMs = 24

// index speeds up queries on a large cluster. Each part is built by the first query that needs it.
// The lock orders such queries; changes to the cluster are exclusive already.
type index struct {
	mu         sync.Mutex
	built      bool
	fits       fitTree
	pms, nodes groups
}

func (x *index) drop() {
	x.built = false
	x.fits.drop()
	x.pms.drop()
	x.nodes.drop()
}

func (x *index) changed(pm int, freed bool) {
	if freed {
		x.fits.reopen(pm)
	}
	x.pms.markStale(pm)
	x.nodes.markStale(pm)
}

func (x *index) firstFit(c *Cluster, r *Request) int {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.built = true
	return x.fits.first(c, r)
}

// sorted returns the groups of equal PMs, or of equal nodes, by free CPU and then free memory.
func (x *index) sorted(c *Cluster, byNode bool) []*group {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.built = true
	if byNode {
		return x.nodes.refresh(c, c.Nodes())
	}
	return x.pms.refresh(c, 1)
}
