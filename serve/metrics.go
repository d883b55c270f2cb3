package serve

import (
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	handler                      http.Handler
	seconds                      *prometheus.HistogramVec
	decisions, bindings, reloads *prometheus.CounterVec
	refused                      prometheus.Counter
	nodesOn, pods, picks         prometheus.Gauge
}

func newMetrics(inSync func() bool) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	counter := func(name, help string, results ...string) *prometheus.CounterVec {
		counts := factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"result"})
		for _, result := range results {
			counts.WithLabelValues(result)
		}
		return counts
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "vmsched_in_sync", Help: "1 while the view of the cluster is used."}, func() float64 {
		if inSync() {
			return 1
		}
		return 0
	})
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		seconds: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "vmsched_call_seconds", Help: "The time to read and answer a call.", Buckets: prometheus.ExponentialBuckets(0.000125, 2, 14),
		}, []string{"endpoint"}),
		decisions: counter("vmsched_decisions_total", "Decisions, by whether a host was chosen or why not.", "chosen", "not_in_sync", "busy", "no_room", "failed"),
		bindings:  counter("vmsched_bindings_total", "Pods for which a node was chosen, by where they were bound.", "chosen", "elsewhere"),
		reloads:   counter("vmsched_policy_reloads_total", "Changes of the policy file.", "loaded", "refused"),
		refused:   factory.NewCounter(prometheus.CounterOpts{Name: "vmsched_bad_requests_total", Help: "Calls that could not be read."}),
		nodesOn:   gauge("vmsched_nodes_on", "Nodes with a pod other than those of DaemonSets."),
		pods:      gauge("vmsched_pods", "Pods that hold resources, picks included."),
		picks:     gauge("vmsched_unconfirmed_picks", "Picks whose binding has not been seen yet."),
	}
}

func (m *metrics) observe(view *mirror) {
	m.pods.Set(float64(len(view.pods)))
	m.picks.Set(float64(view.unsure))
	if view.cluster != nil {
		m.nodesOn.Set(float64(view.cluster.PMsOn()))
	}
}

func (m *metrics) decided(err error) {
	result := "failed"
	switch {
	case err == nil:
		result = "chosen"
	case errors.Is(err, errNotInSync):
		result = "not_in_sync"
	case errors.Is(err, errBusy):
		result = "busy"
	case errors.Is(err, errNoRoom):
		result = "no_room"
	}
	m.decisions.WithLabelValues(result).Inc()
}

func (m *metrics) bound(d *decision) {
	switch {
	case len(d.Ranking) == 0:
	case d.Ranking[0].Host == d.BoundTo:
		m.bindings.WithLabelValues("chosen").Inc()
	default:
		m.bindings.WithLabelValues("elsewhere").Inc()
	}
}
