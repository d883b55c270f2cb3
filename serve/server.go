// Package serve puts a policy behind real schedulers: kube-scheduler calls it as an extender, and any
// other scheduler through a stateless JSON endpoint. Whatever goes wrong, it answers that it has no
// preference, so that the scheduler places the VM as it would alone.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/serve/kube"
)

const (
	// patience is how long a call waits for its turn.
	patience = 500 * time.Millisecond
	// trustStale is how long the last known state is used once a watch is lost.
	trustStale = 30 * time.Second
	// mostCalls bounds the requests that are read at once, and mostBytes the size of each.
	mostCalls = 16
	mostBytes = 64 << 20
)

var (
	errNotInSync = errors.New("not in sync with the cluster")
	errBusy      = errors.New("too busy to answer in time")
)

// Options are the settings of a Server.
type Options struct {
	Policy env.Policy
	// PolicyFile, if set, is where Policy was loaded from. When the file changes it is loaded again.
	PolicyFile string
	// Client is the cluster to watch. Without one, only the stateless endpoint has preferences.
	Client *rest.RESTClient
	// Shadow makes every answer one of no preference, and reports each choice to Out.
	Shadow   bool
	Out, Log io.Writer
}

// Server answers schedulers. It is an http.Handler, and knows the cluster while Run is running.
type Server struct {
	http.Handler
	options  Options
	out, log *log.Logger
	metrics  *metrics
	chooser  atomic.Pointer[chooser]
	calls    chan struct{}

	policyStamp fileStamp

	nodeWatch, podWatch watchState

	turn    chan struct{} // a lock on what follows, for which a call can stop waiting
	mirror  *mirror
	history history
	offered []bool // by PM
}

// New returns a server, or the reason why the policy cannot be served.
func New(options Options) (*Server, error) {
	c, err := newChooser(options.Policy)
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: options, out: log.New(options.Out, "", 0), log: log.New(options.Log, "", 0),
		calls: make(chan struct{}, mostCalls), turn: make(chan struct{}, 1), mirror: newMirror(c, time.Now()),
	}
	s.chooser.Store(c)
	s.policyStamp = stampOf(options.PolicyFile)
	s.metrics = newMetrics(s.inSync)
	routes := http.NewServeMux()
	routes.Handle("POST /filter", s.call("filter", s.filter))
	routes.Handle("POST /prioritize", s.call("prioritize", s.prioritizeAll))
	routes.Handle("POST /prioritize/best", s.call("prioritize", s.prioritizeBest))
	routes.Handle("POST /v1/rank", s.call("rank", s.rank))
	routes.HandleFunc("GET /explain", s.explain)
	routes.HandleFunc("GET /healthz", s.health)
	routes.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, OpenAPI) })
	routes.Handle("GET /metrics", s.metrics.handler)
	s.Handler = routes
	return s, nil
}

// Run follows the cluster and the policy file until ctx ends.
func (s *Server) Run(ctx context.Context) {
	var running sync.WaitGroup
	if client := s.options.Client; client != nil {
		running.Go(func() { kube.WatchNodes(ctx, client, s.updateNodes) })
		running.Go(func() { kube.WatchPods(ctx, client, "", s.updatePods) })
	}
	if s.options.PolicyFile != "" {
		running.Go(func() { s.followPolicy(ctx) })
	}
	running.Wait()
}

// take waits for a place in a channel, and reports whether it got one in time.
func take(ctx context.Context, places chan<- struct{}) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case places <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// change runs f in its turn, however long that takes to come.
func (s *Server) change(f func(now time.Time)) {
	s.turn <- struct{}{}
	defer s.endTurn()
	now := time.Now()
	s.mirror.advance(now)
	f(now)
	if s.mirror.cluster == nil && s.nodeWatch.listed.Load() && s.podWatch.listed.Load() {
		s.mirror.build(now)
	}
}

func (s *Server) endTurn() {
	s.metrics.observe(s.mirror)
	<-s.turn
}

func (s *Server) updateNodes(update kube.Update[kube.Node]) {
	s.change(func(now time.Time) {
		s.mirror.updateNodes(update)
		s.nodeWatch.note(update.Kind, now)
	})
	s.nodeWatch.tell(s.log, "nodes", update.Err)
}

func (s *Server) updatePods(update kube.Update[kube.Pod]) {
	s.change(func(now time.Time) {
		s.mirror.updatePods(update)
		s.podWatch.note(update.Kind, now)
		for i := range update.Items {
			if d := s.history.settle(&update.Items[i]); d != nil {
				s.metrics.bound(d)
			}
		}
	})
	s.podWatch.tell(s.log, "pods", update.Err)
}

// watchState is the health of one watch. Only that watch's goroutine changes it.
type watchState struct {
	listed atomic.Bool
	lost   atomic.Pointer[time.Time]
	told   string
}

func (w *watchState) note(kind kube.Kind, now time.Time) {
	if kind == kube.Listed {
		w.listed.Store(true)
	}
	if kind == kube.Lost {
		w.lost.CompareAndSwap(nil, &now)
	} else {
		w.lost.Store(nil)
	}
}

// tell logs a change between working and failing.
func (w *watchState) tell(log *log.Logger, what string, err error) {
	switch {
	case err != nil && w.told != "failing":
		w.told = "failing"
		log.Printf("warning: %v; trying again", err)
	case err == nil && w.told != "working":
		w.told = "working"
		log.Printf("watching %s", what)
	}
}

func (w *watchState) trusted() bool {
	lost := w.lost.Load()
	return w.listed.Load() && (lost == nil || time.Since(*lost) < trustStale)
}

func (s *Server) inSync() bool { return s.nodeWatch.trusted() && s.podWatch.trusted() }

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if s.options.Client != nil && !s.inSync() {
		http.Error(w, errNotInSync.Error(), http.StatusServiceUnavailable)
		return
	}
	if !take(r.Context(), s.turn) {
		http.Error(w, errBusy.Error(), http.StatusServiceUnavailable)
		return
	}
	s.endTurn()
	fmt.Fprintln(w, "ok")
}
