package trace

// Select returns the trace of those VMs that keep accepts, numbered afresh and without their ids.
// Their events stay in the same order.
func (t *Trace) Select(keep func(vm int) bool) *Trace {
	out := &Trace{Name: t.Name, Synthetic: t.Synthetic, Notes: t.Notes, Flavors: t.Flavors, Terms: t.Terms, Extras: t.Extras}
	numbers := make([]int32, len(t.VMs)) // in out, counted from 1
	for i, created := range t.Events {
		if created && keep(i) {
			vm := t.VMs[i]
			vm.Released = int32(len(out.Releases))
			out.VMs = append(out.VMs, vm)
			numbers[i] = int32(len(out.VMs))
		} else if !created && numbers[i] > 0 {
			out.Releases = append(out.Releases, numbers[i]-1)
		}
	}
	out.numberFlavors()
	return out
}
