package moves

import (
	"math"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

const tideMemory = 6 * 3600 * trace.Second

// tide follows a cluster's recent load, to tell whether it is falling. A PM that is emptied early in an
// ebb stays off for longest.
type tide struct {
	resource int
	at       trace.Time
	level    float64 // the mean use of the resource up to then, which fades over tideMemory
}

type tideKey struct{ resource int }

func tideOf(c *env.Cluster, resource int) *tide {
	return env.Attached(c, tideKey{resource}, func() *tide {
		return &tide{resource, c.Now, float64(c.TotalUsed()[resource])}
	})
}

// Arrived implements env.Witness.
func (t *tide) Arrived(c *env.Cluster, _ env.Slot) { t.catchUp(c) }

// Leaving implements env.Witness.
func (t *tide) Leaving(c *env.Cluster, _ env.Slot) { t.catchUp(c) }

// Moved implements env.Witness.
func (t *tide) Moved(*env.Cluster, env.Slot) {}

// Clone implements env.Witness.
func (t *tide) Clone() env.Witness { return new(*t) }

func (t *tide) catchUp(c *env.Cluster) {
	if elapsed := c.Now - t.at; elapsed > 0 {
		t.level += (t.used(c) - t.level) * float64(elapsed) / float64(elapsed+tideMemory)
		t.at = c.Now
	}
}

func (t *tide) used(c *env.Cluster) float64 {
	return float64(c.TotalCapacity()[t.resource] - c.TotalFree()[t.resource])
}

// fall lies between -1 and 1. It is 0.5 where the load is 4% below its recent level.
func (t *tide) fall(c *env.Cluster) float64 {
	share := (t.level - t.used(c)) / max(t.level, 1)
	return share / (math.Abs(share) + 0.04)
}
