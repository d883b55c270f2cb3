package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"
	v1 "k8s.io/api/core/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/vmsched/vmsched/serve/kube"
)

// exchange holds the memory of one call, which later calls use again.
type exchange struct {
	request  bytes.Buffer
	response []byte
	offer    offer
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

// call returns the handler of an endpoint that answers JSON with JSON. An error from answer is the caller's.
func (s *Server) call(endpoint string, answer func(context.Context, *exchange) error) http.Handler {
	seconds := s.metrics.seconds.WithLabelValues(endpoint)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		defer func() { seconds.Observe(time.Since(began).Seconds()) }()
		if !take(r.Context(), s.calls) {
			http.Error(w, errBusy.Error(), http.StatusServiceUnavailable)
			return
		}
		defer func() { <-s.calls }()
		x := exchanges.Get().(*exchange)
		defer exchanges.Put(x)
		x.request.Reset()
		x.response = x.response[:0]
		_, err := x.request.ReadFrom(http.MaxBytesReader(w, r.Body, mostBytes))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, fmt.Sprintf("a request may have %d MB", mostBytes>>20), http.StatusRequestEntityTooLarge)
			return
		}
		if err == nil {
			err = answer(r.Context(), x)
		}
		if err != nil {
			s.metrics.refused.Inc()
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(x.response)))
		_, _ = w.Write(x.response) // it fails only if the caller has left
	})
}

// offer is kube-scheduler's ExtenderArgs. With thousands of nodes, decoding that type would take longer
// than the decision, so its strings point into the request, and last only as long as the call.
type offer struct {
	pod              kube.Pod
	names, quoted    []string // of each node: as text, and as JSON
	nodes, nodeNames string   // the JSON of the two fields
}

func (o *offer) parse(request []byte) error {
	*o = offer{names: o.names[:0], quoted: o.quoted[:0], nodes: "null", nodeNames: "null"}
	text := o.cutPlainNames(unsafe.String(unsafe.SliceData(request), len(request)))
	if !gjson.Valid(text) {
		return errors.New("the request is not JSON")
	}
	var pod *v1.Pod
	for key, value := range gjson.Parse(text).ForEach {
		switch strings.ToLower(key.Str) {
		case "pod":
			if err := json.Unmarshal([]byte(value.Raw), &pod); err != nil {
				return fmt.Errorf("the request's Pod: %w", err)
			}
		case "nodes":
			o.nodes = value.Raw
		case "nodenames":
			o.nodeNames = value.Raw
		}
	}
	if pod == nil {
		return errors.New("the request has no Pod")
	}
	o.pod = kube.NewPod(pod)
	if len(o.names) > 0 {
		return nil
	}
	list := gjson.Parse(o.nodeNames)
	if !list.IsArray() {
		list = gjson.Get(o.nodes, "items.#.metadata.name")
	}
	for _, name := range list.ForEach {
		if name.Type == gjson.String {
			o.names, o.quoted = append(o.names, name.Str), append(o.quoted, name.Raw)
		}
	}
	return nil
}

// cutPlainNames takes NodeNames, if it is written as kube-scheduler does: last, with no spaces or escapes.
// That is nearly all of a request, and this reads it in one quick pass. It returns the JSON that is left.
func (o *offer) cutPlainNames(text string) string {
	head, list, _ := strings.Cut(text, `,"NodeNames":`)
	if !strings.HasPrefix(list, `["`) || strings.Contains(list, `\`) {
		return text
	}
	for rest := list[len("["):]; ; rest = rest[len(","):] {
		end := 1 + strings.IndexByte(rest[1:], '"') + 1
		if end == 1 {
			break
		}
		o.names, o.quoted = append(o.names, rest[1:end-1]), append(o.quoted, rest[:end])
		rest = rest[end:]
		if rest == "]}" {
			o.nodeNames = strings.TrimSuffix(list, "}")
			return head + "}"
		}
		if !strings.HasPrefix(rest, `,"`) {
			break
		}
	}
	o.names, o.quoted = o.names[:0], o.quoted[:0]
	return text
}

// filter passes every node. kube-scheduler asks for no scores where only one is left, so that one is the pick.
func (s *Server) filter(ctx context.Context, x *exchange) error {
	if err := x.offer.parse(x.request.Bytes()); err != nil {
		return err
	}
	if len(x.offer.names) == 1 {
		s.prefer(ctx, &x.offer)
	}
	x.response = fmt.Appendf(x.response, `{"Nodes":%s,"NodeNames":%s,"FailedNodes":{},"Error":""}`, x.offer.nodes, x.offer.nodeNames)
	return nil
}

// prioritizeAll gives the pick the top score, and every other node the lowest.
func (s *Server) prioritizeAll(ctx context.Context, x *exchange) error {
	if err := x.offer.parse(x.request.Bytes()); err != nil {
		return err
	}
	pick := slices.Index(x.offer.names, s.prefer(ctx, &x.offer))
	x.response = append(x.response, '[')
	for i, name := range x.offer.quoted {
		if i > 0 {
			x.response = append(x.response, ',')
		}
		score := extenderv1.MinExtenderPriority
		if i == pick {
			score = extenderv1.MaxExtenderPriority
		}
		x.response = append(x.response, `{"Host":`...)
		x.response = append(x.response, name...)
		x.response = append(x.response, `,"Score":`...)
		x.response = strconv.AppendInt(x.response, score, 10)
		x.response = append(x.response, '}')
	}
	x.response = append(x.response, ']')
	return nil
}

// prioritizeBest lists only the pick. To kube-scheduler that means the same, and it is far less to read.
func (s *Server) prioritizeBest(ctx context.Context, x *exchange) (err error) {
	if err := x.offer.parse(x.request.Bytes()); err != nil {
		return err
	}
	scores := extenderv1.HostPriorityList{}
	if pick := s.prefer(ctx, &x.offer); pick != "" {
		scores = append(scores, extenderv1.HostPriority{Host: pick, Score: extenderv1.MaxExtenderPriority})
	}
	x.response, err = json.Marshal(scores)
	return err
}

// prefer returns the node to put first, or "" for no preference.
func (s *Server) prefer(ctx context.Context, o *offer) string {
	if !take(ctx, s.turn) {
		s.metrics.decided(errBusy)
		return ""
	}
	d, err := s.decide(o)
	s.metrics.decided(err)
	if s.options.Shadow {
		s.reportShadow(o.pod.Name, d.Ranking, err)
	}
	if err != nil || s.options.Shadow {
		return ""
	}
	return d.Ranking[0].Host
}

// decide ranks the offered nodes, notes the decision, and ends the turn that its caller has taken.
func (s *Server) decide(o *offer) (*decision, error) {
	defer s.endTurn()
	now, m := time.Now(), s.mirror
	d := &decision{Pod: o.pod.Name, Time: now.UTC(), Request: amountsOf(o.pod.Size), Group: o.pod.Terms.Group, Offered: len(o.names), Shadow: s.options.Shadow, uid: o.pod.UID}
	s.history.add(d)
	m.advance(now)
	m.unpick(o.pod.UID)
	if !s.inSync() || m.cluster == nil {
		d.Abstained = errNotInSync.Error()
		return d, errNotInSync
	}
	s.offered = append(s.offered[:0], make([]bool, len(m.byPM))...)
	for _, name := range o.names {
		if h := m.hosts[name]; h != nil && h.pm != noPM {
			s.offered[h.pm] = true
		} else {
			d.Unknown++
		}
	}
	best, err := m.chooser.rank(m.cluster, m.chooser.request(m.cluster, o.pod.Size, o.pod.Terms), s.offered)
	if err != nil {
		d.Abstained = err.Error()
		return d, err
	}
	for _, pm := range best {
		d.Ranking = append(d.Ranking, describe(m.cluster, pm, m.byPM[pm].name))
	}
	if !s.options.Shadow {
		m.pick(&o.pod, d.Ranking[0].Host, now)
	}
	return d, nil
}

func (s *Server) reportShadow(name string, ranking []candidate, err error) {
	if err != nil {
		s.out.Printf("%q: no choice: %v", name, err)
		return
	}
	s.out.Printf("%q: would have chosen %q", name, ranking[0].Host)
}
