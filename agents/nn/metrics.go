package nn

import "math"

// A Metric is a figure that shows how training goes.
type Metric struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// A gauge reads one shard's part of a Metric.
type gauge struct {
	name string
	read func() float64
}

// Log makes the mean of an operation's entries one of the Trainer's Metrics, and returns the node.
func (g *Graph) Log(name string, node Node) Node {
	g.LogFunc(name, func() float64 { return Mean(Value(node)) })
	return node
}

// LogFunc is Log for a figure that read works out. It is called between steps, not in each of them.
func (g *Graph) LogFunc(name string, read func() float64) {
	g.gauges = append(g.gauges, gauge{name, read})
}

// Metrics returns what the graphs log of the last step, averaged over the shards, and then grad_norm,
// the norm of the whole gradient before clipping.
func (t *Trainer) Metrics() []Metric {
	var metrics []Metric
	var norm float64
	for _, o := range t.objectives {
		for i, first := range o.graphs[0].gauges {
			metric := Metric{Name: first.name}
			for _, g := range o.graphs {
				metric.Value += g.gauges[i].read() / float64(len(o.graphs))
			}
			metrics = append(metrics, metric)
		}
		norm = math.Hypot(norm, o.adam.norm)
	}
	return append(metrics, Metric{"grad_norm", norm})
}

// Mean returns the mean of m's entries.
func Mean(m *Matrix) float64 {
	var sum float64
	for i := range m.Rows {
		for _, x := range m.Row(i) {
			sum += float64(x)
		}
	}
	return sum / float64(m.Rows*m.Cols)
}
