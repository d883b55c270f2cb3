package serve

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/serve/kube"
)

// remembered is how many decisions can be explained, and listed how many are shown when no pod is named.
const (
	remembered = 10_000
	listed     = 20
)

// decision is what the server saw and chose for one pod.
type decision struct {
	Pod       string      `json:"pod"`
	Time      time.Time   `json:"time"`
	Request   amounts     `json:"request"`
	Group     string      `json:"group,omitempty"`
	Offered   int         `json:"nodes_offered"`
	Unknown   int         `json:"nodes_unknown,omitempty"`
	Ranking   []candidate `json:"ranking,omitempty"`
	Abstained string      `json:"abstained,omitempty"` // why there is no ranking
	Shadow    bool        `json:"shadow,omitempty"`
	BoundTo   string      `json:"bound_to,omitempty"`

	uid string
}

// candidate is a host as it was before the placement.
type candidate struct {
	Host     string  `json:"host"`
	VMs      int     `json:"vms"`
	Free     amounts `json:"free"`
	Capacity amounts `json:"capacity"`
}

func describe(c *env.Cluster, pm int, name string) candidate {
	var free, capacity trace.Vector
	for r := range free {
		free[r], capacity[r] = c.PMFree(pm, r), c.Capacity(pm)[r]*trace.Quantity(c.Nodes())
	}
	return candidate{Host: name, VMs: c.Count(pm), Free: amountsOf(free), Capacity: amountsOf(capacity)}
}

// history holds the latest decisions.
type history struct {
	decisions []*decision          // oldest first
	open      map[string]*decision // by UID: the last one for each pod that is not yet bound
}

func (h *history) add(d *decision) {
	if h.open == nil {
		h.open = map[string]*decision{}
	}
	h.decisions, h.open[d.uid] = append(h.decisions, d), d
	if len(h.decisions) > remembered {
		if oldest := h.decisions[0]; h.open[oldest.uid] == oldest {
			delete(h.open, oldest.uid)
		}
		h.decisions = h.decisions[1:]
	}
}

// settle notes where a pod went, and returns its decision if that is news.
func (h *history) settle(pod *kube.Pod) *decision {
	d := h.open[pod.UID]
	if d == nil || pod.Node == "" {
		return nil
	}
	d.BoundTo = pod.Node
	delete(h.open, pod.UID)
	return d
}

// latest returns copies of the last decisions for a pod, or for any pod if name is empty, newest first.
func (h *history) latest(name string) []decision {
	found := []decision{}
	for _, d := range slices.Backward(h.decisions) {
		if len(found) < listed && (name == "" || d.Pod == name) {
			found = append(found, *d)
		}
	}
	return found
}

func (s *Server) explain(w http.ResponseWriter, r *http.Request) {
	if !take(r.Context(), s.turn) {
		http.Error(w, errBusy.Error(), http.StatusServiceUnavailable)
		return
	}
	name := r.URL.Query().Get("pod")
	found := s.history.latest(name)
	s.endTurn()
	if name != "" && len(found) == 0 {
		http.Error(w, fmt.Sprintf("none of the last %d decisions is for %q; name a pod as NAMESPACE/NAME", remembered, name), http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(found) // it fails only if the caller has left
}
