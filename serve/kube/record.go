package kube

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/vmsched/vmsched/serve/inventory"
)

const (
	commitEvery = time.Second
	reportEvery = time.Minute
	// snapshotRest is how many times as long as a snapshot took to write the recorder waits before the next.
	snapshotRest = 50
)

// Record writes a cluster's node list, state and trace in dir until ctx ends, and returns a summary.
// If dir holds a recording, it goes on with it. Progress and warnings go to log.
func Record(ctx context.Context, client *rest.RESTClient, dir string, log io.Writer) (summary string, err error) {
	r, err := newRecorder(dir, client.Get().URL().Host, log)
	if err != nil {
		return "", err
	}
	defer r.close()
	fmt.Fprintf(log, "listing the nodes and pods of %s\n", r.Server)
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	nodes, pods, version := make(chan Update[Node], pageSize), make(chan Update[Pod], pageSize), r.Version
	watching.Go(func() { WatchNodes(ctx, client, sendTo(ctx, nodes)) })
	watching.Go(func() { WatchPods(ctx, client, version, sendTo(ctx, pods)) })

	commits, reports := time.Tick(commitEvery), time.Tick(reportEvery)
	for err == nil {
		select {
		case update := <-nodes:
			err = r.updateNodes(update)
		case update := <-pods:
			err = r.updatePods(update, time.Now())
		case <-commits:
			err = r.save(time.Now(), false)
		case <-reports:
			fmt.Fprintf(log, "%d pods recorded in %s\n", r.Survey.Pods, time.Since(r.Began).Round(time.Minute))
		case <-ctx.Done():
			return r.finish(pods)
		}
	}
	return "", err
}

func sendTo[T any](ctx context.Context, updates chan<- Update[T]) func(Update[T]) {
	return func(update Update[T]) {
		if ctx.Err() == nil { // once one is dropped, so are all after it
			select {
			case updates <- update:
			case <-ctx.Done():
			}
		}
	}
}

// recorder turns updates into files. It belongs to one goroutine.
type recorder struct {
	*journal
	log io.Writer

	nodes   map[string]Node // nil until listed, as is pods
	pods    map[string]*Pod
	running map[string]bool // for each pod in the trace that the cluster may still list, whether it runs there
	events  []inventory.Event

	nodesLost, podsLost bool

	snapshot     inventory.Snapshot
	notes        []string
	stale        bool // something has changed since the snapshot
	selectors    int  // how many it has labels for
	nextSnapshot time.Time
}

func newRecorder(dir, server string, log io.Writer) (*recorder, error) {
	j, err := openJournal(dir, server)
	if err != nil {
		return nil, err
	}
	running, err := j.recorded()
	if err != nil {
		j.close()
		return nil, err
	}
	return &recorder{journal: j, log: log, running: running}, nil
}

// noteHealth reports a change in whether a watch works. Failure ends only a recording that has not begun.
func (r *recorder) noteHealth(what string, lost *bool, err error) error {
	switch {
	case err != nil && r.isEmpty():
		return err
	case err != nil && !*lost:
		fmt.Fprintf(r.log, "warning: %v; trying again\n", err)
	case err == nil && *lost:
		fmt.Fprintf(r.log, "watching %s again\n", what)
	}
	*lost = err != nil
	return nil
}

func (r *recorder) updateNodes(update Update[Node]) error {
	if err := r.noteHealth("nodes", &r.nodesLost, update.Err); err != nil {
		return err
	}
	if update.Kind == Listed {
		r.nodes = map[string]Node{}
	}
	for _, n := range update.Items {
		r.nodes[n.Name], r.stale = n, true
		if update.Kind == Deleted {
			delete(r.nodes, n.Name)
		}
	}
	return nil
}

func (r *recorder) updatePods(update Update[Pod], now time.Time) error {
	if err := r.noteHealth("pods", &r.podsLost, update.Err); err != nil {
		return err
	}
	switch update.Kind {
	case Lost:
		return nil
	case Listed:
		r.relist(update, now)
	case Changed:
		r.observe(&update.Items[0], now, false)
	case Deleted:
		pod := &update.Items[0]
		r.observe(pod, now, true)
		delete(r.pods, pod.UID)
		delete(r.running, pod.UID)
	}
	r.Version = update.Version
	return nil
}

// relist brings the trace into line with a list of all pods.
func (r *recorder) relist(update Update[Pod], now time.Time) {
	fresh, first := r.Began.IsZero(), len(r.events)
	if fresh {
		r.Began, r.Last, r.Heard = now, now, now
	} else if update.Version != r.Version {
		r.Gaps++
		fmt.Fprintf(r.log, "warning: the cluster has forgotten what happened after %s; pods that came and went since then are missing\n", r.Heard.UTC().Format(time.RFC3339))
	}
	r.pods, r.stale = make(map[string]*Pod, len(update.Items)), true
	slices.SortStableFunc(update.Items, func(a, b Pod) int { return a.Bound.Compare(b.Bound) })
	for _, pod := range update.Items {
		r.observe(&pod, now, false)
	}
	for _, id := range slices.Sorted(maps.Keys(r.running)) {
		if r.pods[id] == nil {
			if r.running[id] { // it left at an unknown time after the last news
				r.events = append(r.events, inventory.Event{Time: r.Heard, VM: &inventory.VM{ID: id}, Deleted: true})
			}
			delete(r.running, id)
		}
	}
	inventory.SortEvents(r.events[first:])
	if fresh {
		for i := range r.events {
			r.events[i].Time = time.Time{}
		}
	}
}

// observe writes down what is new about a pod.
func (r *recorder) observe(pod *Pod, now time.Time, deleted bool) {
	r.pods[pod.UID], r.stale = pod, true
	finishedEarlier := pod.Finished && !later(pod.Bound, pod.Ended).After(r.Began)
	running, recorded := r.running[pod.UID]
	if pod.Node == "" || !recorded && (pod.Daemon || finishedEarlier) {
		return
	}
	var start time.Time
	if !recorded {
		r.Survey.add(pod)
		start = moment(pod.Bound, now)
		r.events = append(r.events, inventory.Event{Time: start, VM: new(pod.vm())})
		running = true
	}
	if running && (pod.Finished || deleted) {
		r.events = append(r.events, inventory.Event{Time: later(start, moment(pod.Ended, now)), VM: new(pod.vm()), Deleted: true})
		running = false
	}
	r.running[pod.UID] = running
}

// moment returns when something happened. The cluster's stamp is cut to whole seconds, so the present
// is more exact, unless the news is late.
func moment(stamp, now time.Time) time.Time {
	limit := stamp.Add(time.Second - time.Millisecond)
	if !stamp.IsZero() && limit.Before(now) {
		return limit
	}
	return now
}

// save commits the new events and, if it is due or this is the last time, writes a snapshot.
func (r *recorder) save(now time.Time, last bool) error {
	if r.pods == nil || r.nodes == nil {
		return nil
	}
	if !r.podsLost {
		r.Heard = now
	}
	for i := range r.events {
		if e := &r.events[i]; !e.Time.IsZero() {
			e.Time = later(e.Time, r.Last) // the cluster's order counts, whatever the clocks say
			r.Last = e.Time
		}
	}
	if err := r.commit(inventory.Kubernetes.TraceRows(r.events)); err != nil {
		return err
	}
	r.events = nil
	if last || len(r.Survey.Selectors) != r.selectors || r.stale && now.After(r.nextSnapshot) {
		return r.writeSnapshot(now)
	}
	return nil
}

func (r *recorder) writeSnapshot(now time.Time) error {
	began, first := time.Now(), r.snapshot.Time.IsZero()
	r.snapshot = r.Survey.snapshot(r.nodes, maps.Values(r.pods), now)
	r.notes = r.snapshot.Settle()
	if err := r.snapshot.Write(r.dir); err != nil {
		return err
	}
	r.stale, r.selectors = false, len(r.Survey.Selectors)
	r.nextSnapshot = now.Add(snapshotRest * time.Since(began))
	if !first {
		return nil
	}
	if _, err := os.Stat(r.path(inventory.ConfigFile)); err != nil { // one that is there may have been edited
		if err := inventory.WriteConfig(r.dir); err != nil {
			return err
		}
	}
	fmt.Fprintf(r.log, "recording %d nodes and %d pods to %s; Ctrl-C stops, and the same command goes on\n", len(r.snapshot.Hosts), len(r.snapshot.Running), r.dir)
	return nil
}

// finish saves all that has arrived.
func (r *recorder) finish(pods <-chan Update[Pod]) (summary string, err error) {
	for len(pods) > 0 {
		if err := r.updatePods(<-pods, time.Now()); err != nil {
			return "", err
		}
	}
	if r.pods == nil || r.nodes == nil {
		return "", fmt.Errorf("stopped before %s had listed its nodes and pods", r.Server)
	}
	if err := r.save(time.Now(), true); err != nil {
		return "", err
	}
	for _, note := range r.notes {
		fmt.Fprintln(r.log, "warning:", note)
	}
	summary = r.Survey.summary(&r.snapshot)
	if r.Gaps > 0 {
		summary += fmt.Sprintf("Gaps in which pods may have come and gone unseen: %d\n", r.Gaps)
	}
	return summary, nil
}
