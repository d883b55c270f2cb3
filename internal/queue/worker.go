package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Handler runs a job and returns its output, of at most MaxOutput bytes; anything
// larger goes through the store. It must return soon after ctx ends.
type Handler func(ctx context.Context, spec []byte, store *Store) ([]byte, error)

// MaxOutput is the size in bytes of the largest output of a Handler.
const MaxOutput = 64 << 10

type worker struct {
	*Conn
	id, name string // only the ID is sure to be no other worker's
	handler  Handler
	free     chan struct{} // a token for each slot that neither runs nor awaits a job
	meter    meter
	rest     rest
	held     sync.Map // by subject, the deliveries that the server must not give to others
	noticed  sync.Map // by sweep, the last notice that was logged
	finished chan finished
	tasks    sync.WaitGroup
}

// Work runs jobs, up to slots at once, until ctx ends. It then hands the
// unfinished ones back to the queue and returns nil.
func (c *Conn) Work(ctx context.Context, slots int, handler Handler) error {
	if slots < 1 {
		return fmt.Errorf("a worker needs at least one slot, not %d", slots)
	}
	host, _ := os.Hostname()
	w := &worker{
		Conn: c, id: rand.Text(), name: fmt.Sprintf("%s-%d", cmp.Or(host, "worker"), os.Getpid()), handler: handler,
		free: make(chan struct{}, slots), finished: make(chan finished, slots),
	}
	w.release(slots)

	// Results that are on their way when ctx ends get a moment to arrive.
	grace, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	var background sync.WaitGroup
	background.Go(func() { w.bundle(grace) })
	var pulse sync.WaitGroup
	pulse.Go(func() { w.pulse(ctx) })

	err := w.pull(ctx, grace)
	defer time.AfterFunc(min(c.ackWait/4, time.Second), cancel).Stop()
	w.tasks.Wait()
	close(w.finished)
	background.Wait()
	if err != nil {
		return err
	}
	pulse.Wait()
	_ = c.reports.Delete(grace, w.id) // or else it expires
	return nil
}

func (w *worker) release(slots int) {
	for range slots {
		w.free <- struct{}{}
	}
}

// pull keeps a request open at the server for every free slot, and no more.
func (w *worker) pull(ctx, grace context.Context) error {
	for ctx.Err() == nil {
		if w.nats.IsClosed() {
			return errors.Join(errors.New("the NATS server closed the connection"), w.nats.LastError())
		}
		select {
		case <-ctx.Done():
		case <-w.free:
			slots := 1
			for ; len(w.free) > 0; slots++ {
				<-w.free
			}
			w.tasks.Go(func() { w.fetch(ctx, grace, slots) })
		}
	}
	return nil
}

// fetch starts up to slots jobs as they arrive and releases the slots left over.
func (w *worker) fetch(ctx, grace context.Context, slots int) {
	defer func() { w.release(slots) }()
	if left, _ := w.rest.state(); left > 0 {
		pause(ctx, left)
		return
	}
	if !w.nats.IsConnected() { // a request would wait in a buffer and outlive its slots
		pause(ctx, w.ackWait/100)
		return
	}
	request, cancel := context.WithTimeout(ctx, w.ackWait/4)
	defer cancel()
	batch, err := w.consumer.Fetch(slots, jetstream.FetchContext(request))
	if err == nil {
		for m := range batch.Messages() {
			slots--
			w.tasks.Go(func() { w.handle(ctx, grace, m) })
		}
		err = batch.Error()
	}
	if err != nil && slots > 0 {
		pause(request, w.ackWait/20)
	}
}

// pulse tells the server, until ctx ends, that the worker is alive and how busy.
func (w *worker) pulse(ctx context.Context) {
	period := w.ackWait / 5
	for alive := true; alive && !w.nats.IsClosed(); alive = pause(ctx, period) {
		if !w.nats.IsConnected() {
			continue
		}
		for _, m := range w.held.Range {
			_ = m.(jetstream.Msg).InProgress() // at worst the job runs twice
		}
		request, cancel := context.WithTimeout(ctx, period)
		w.report(request)
		cancel()
	}
}
