// Package heap is a binary heap of numbered items. It does without container/heap, whose calls through
// an interface would be most of a simulation's time.
package heap

import "cmp"

// Entry is an item with the key that orders it. Of equal keys, the lower item comes first.
type Entry[K cmp.Ordered] struct {
	Key  K
	Item int
}

// Before reports whether e comes before f.
func (e Entry[K]) Before(f Entry[K]) bool { return e.Key < f.Key || e.Key == f.Key && e.Item < f.Item }

// Heap holds entries, the lowest at index 0.
type Heap[K cmp.Ordered] []Entry[K]

// Push adds an item.
func (h *Heap[K]) Push(key K, item int) {
	e := Entry[K]{key, item}
	*h = append(*h, e)
	h.raise(len(*h)-1, e)
}

// Pop removes and returns the lowest entry.
func (h *Heap[K]) Pop() Entry[K] {
	entries := *h
	first, last, at := entries[0], len(entries)-1, 0
	for child := 1; child < last; at, child = child, 2*child+1 {
		if child+1 < last && entries[child+1].Before(entries[child]) {
			child++
		}
		entries[at] = entries[child]
	}
	entries.raise(at, entries[last])
	*h = entries[:last]
	return first
}

// raise puts e at the given index, or as far above it as the order demands.
func (h Heap[K]) raise(at int, e Entry[K]) {
	for ; at > 0 && e.Before(h[(at-1)/2]); at = (at - 1) / 2 {
		h[at] = h[(at-1)/2]
	}
	h[at] = e
}
