package agents

import (
	"fmt"
	"math/rand/v2"
)

// SyncFixed lists a slice whose length must not change.
func SyncFixed[T any](a Archive, name string, values []T) {
	restored := values
	a.Sync(name, &restored)
	if len(restored) != len(values) {
		a.Fail(fmt.Errorf("%s has %d values, not %d", name, len(restored), len(values)))
	} else if a.Restoring() {
		copy(values, restored)
	}
}

// Random is a stream of random numbers that an Archive can keep.
type Random struct {
	*rand.Rand
	source rand.PCG
	_      [64]byte // keeps the streams of different cores off each other's cache lines
}

// NewRandom returns one of the independent streams of a seed.
func NewRandom(seed, stream uint64) *Random {
	r := new(Random)
	mixer := rand.NewPCG(seed, stream)
	r.source.Seed(mixer.Uint64(), mixer.Uint64())
	r.Rand = rand.New(&r.source)
	return r
}

// Sync lists the stream's position.
func (r *Random) Sync(a Archive, name string) {
	state, _ := r.source.MarshalBinary() // it never fails
	SyncFixed(a, name, state)
	if err := r.source.UnmarshalBinary(state); err != nil {
		a.Fail(err)
	}
}
