package env

import (
	"hash/maphash"
	"math"
)

// groupBuckets is the number of sets into which a hash divides the groups.
const groupBuckets = 256

// bucketCounts counts a PM's VMs by the bucket of their group. A group has at most its bucket's count,
// which mostly spares a look at each VM.
type bucketCounts [groupBuckets]uint16

var groupSeed = maphash.MakeSeed() // no result depends on it

func bucketOf(group string) uint8 { return uint8(maphash.String(groupSeed, group) % groupBuckets) }

// countInBucket counts a VM with a group in, with a count of 1, or out, with -1.
func (c *Cluster) countInBucket(pm int, r *Request, count int32) {
	if missing := pm + 1 - len(c.buckets); missing > 0 {
		c.buckets = append(c.buckets, make([]bucketCounts, missing)...)
	}
	c.buckets[pm][r.bucket] += uint16(count)
}

// mostInBucket returns a number that the VMs of no group of the bucket exceed on a PM.
func (c *Cluster) mostInBucket(pm int, bucket uint8) int {
	switch {
	case c.Count(pm) > math.MaxUint16: // a count may have wrapped round
		return c.Count(pm)
	case pm >= len(c.buckets):
		return 0
	}
	return int(c.buckets[pm][bucket])
}

// InGroup returns the number of VMs of a group on a PM.
func (c *Cluster) InGroup(pm int, group string) int {
	if group == "" {
		return c.countGroup(pm, group, c.Count(pm))
	}
	return c.countGroup(pm, group, c.mostInBucket(pm, bucketOf(group)))
}

// countGroup is InGroup, but stops counting at most.
func (c *Cluster) countGroup(pm int, group string, most int) (count int) {
	for slot := range c.Slots(pm) {
		if count == most {
			break
		}
		if c.vms[slot].Request.Terms.Group == group {
			count++
		}
	}
	return count
}

// withinLimit reports whether a PM holds fewer VMs of r's group than r's limit.
func (c *Cluster) withinLimit(pm int, r *Request) bool {
	limit := r.Terms.Limit
	return limit == 0 || c.mostInBucket(pm, r.bucket) < limit || c.countGroup(pm, r.Terms.Group, limit) < limit
}
