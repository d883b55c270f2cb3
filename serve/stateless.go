package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// The limits of a question.
const (
	mostHosts  = 100_000
	mostAmount = 1e6
	mostAge    = 1e9
)

// unlistedAge is assumed for the VMs that a host does not list, which are not new.
const unlistedAge = 24 * 3600 * trace.Second

// amounts is resources in cores, GB and GPUs.
type amounts struct {
	CPU  float64 `json:"cpu"`
	Mem  float64 `json:"mem"`
	GPU  float64 `json:"gpu,omitempty"`
	Disk float64 `json:"disk,omitempty"`
}

func amountsOf(v trace.Vector) amounts {
	return amounts{v[trace.CPU].Float(), v[trace.Mem].Float(), v[trace.GPU].Float(), v[trace.Disk].Float()}
}

func (a amounts) vector() trace.Vector {
	return trace.Vector{trace.Amount(a.CPU), trace.Amount(a.Mem), trace.Amount(a.GPU), trace.Amount(a.Disk)}
}

func (a amounts) validate() error {
	if min(a.CPU, a.Mem, a.GPU, a.Disk) < 0 || max(a.CPU, a.Mem, a.GPU, a.Disk) > mostAmount {
		return fmt.Errorf("an amount must be from 0 to %.0f cores, GB or GPUs", mostAmount)
	}
	return nil
}

// question is the body of POST /v1/rank. openapi.yaml describes it.
type question struct {
	VM    *askedVM    `json:"vm"`
	Hosts []askedHost `json:"hosts"`
}

type askedVM struct {
	amounts
	Name  string  `json:"name"`
	Group string  `json:"group"`
	Limit int     `json:"limit"`
	Age   float64 `json:"age"`
}

func (vm *askedVM) terms() trace.Terms { return trace.Terms{Group: vm.Group, Limit: vm.Limit} }

type askedHost struct {
	Name     string    `json:"name"`
	Capacity amounts   `json:"capacity"`
	Used     amounts   `json:"used"`
	VMs      []askedVM `json:"vms"`
}

type ranking struct {
	Ranking   []candidate `json:"ranking"`
	Abstained string      `json:"abstained,omitempty"`
}

func (q *question) validate() error {
	if q.VM == nil || len(q.Hosts) == 0 || len(q.Hosts) > mostHosts {
		return fmt.Errorf("a request needs a vm, and 1 to %d hosts", mostHosts)
	}
	if err := q.VM.validate(); err != nil {
		return fmt.Errorf("vm: %w", err)
	}
	names := make(map[string]bool, len(q.Hosts))
	for i, h := range q.Hosts {
		err := cmp.Or(h.Capacity.validate(), h.Used.validate())
		for _, vm := range h.VMs {
			err = cmp.Or(err, vm.validate())
		}
		if h.Name == "" || names[h.Name] {
			err = errors.New("each host needs a name of its own")
		}
		if err != nil {
			return fmt.Errorf("hosts[%d]: %w", i, err)
		}
		names[h.Name] = true
	}
	return nil
}

// rank answers a question that brings its own cluster.
func (s *Server) rank(_ context.Context, x *exchange) error {
	var q question
	decoder := json.NewDecoder(&x.request)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&q); err != nil {
		return fmt.Errorf("the request does not follow /openapi.yaml: %w", err)
	}
	if err := q.validate(); err != nil {
		return err
	}
	best, err := q.answer(s.chooser.Load())
	s.metrics.decided(err)
	if s.options.Shadow {
		s.reportShadow(q.VM.Name, best, err)
		err = errors.New("shadow mode")
	}
	answer := ranking{Ranking: best}
	if err != nil {
		answer = ranking{Ranking: []candidate{}, Abstained: err.Error()}
	}
	x.response, err = json.Marshal(answer)
	return err
}

func (q *question) answer(c *chooser) (ranking []candidate, err error) {
	machines, offered := make([]env.Machine, len(q.Hosts)), make([]bool, len(q.Hosts))
	for pm, h := range q.Hosts {
		machines[pm], offered[pm] = c.machine(h.Capacity.vector(), trace.Vector{}), true
	}
	cluster, err := c.cluster(machines)
	if err != nil {
		return nil, err
	}
	for pm, h := range q.Hosts {
		for _, vm := range h.VMs {
			c.adopt(cluster, pm, vm.vector(), vm.terms(), trace.Seconds(min(max(vm.Age, 0), mostAge)))
		}
		if h.Used != (amounts{}) {
			c.adopt(cluster, pm, h.Used.vector(), trace.Terms{}, unlistedAge)
		}
	}
	best, err := c.rank(cluster, c.request(cluster, q.VM.vector(), q.VM.terms()), offered)
	for _, pm := range best {
		ranking = append(ranking, describe(cluster, pm, q.Hosts[pm].Name))
	}
	return ranking, err
}
