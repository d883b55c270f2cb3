package tasks

// entry is a position in a VM's jobs, with the key that orders it.
type entry struct {
	key float64
	job int
}

func (e entry) before(f entry) bool { return e.key < f.key || e.key == f.key && e.job < f.job }

// queue is a binary heap, lowest first. It does without container/heap, whose calls through an
// interface would be most of a simulation's time.
type queue []entry

func (q *queue) push(e entry) {
	*q = append(*q, e)
	q.raise(len(*q)-1, e)
}

func (q queue) raise(at int, e entry) {
	for ; at > 0 && e.before(q[(at-1)/2]); at = (at - 1) / 2 {
		q[at] = q[(at-1)/2]
	}
	q[at] = e
}

func (q *queue) pop() entry {
	h := *q
	first, last, at := h[0], len(h)-1, 0
	for child := 1; child < last; at, child = child, 2*child+1 {
		if child+1 < last && h[child+1].before(h[child]) {
			child++
		}
		h[at] = h[child]
	}
	h.raise(at, h[last])
	*q = h[:last]
	return first
}
