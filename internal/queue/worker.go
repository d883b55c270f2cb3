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
	name     string
	handler  Handler
	free     chan struct{} // a token for each slot that neither runs nor awaits a job
	meter    meter
	held     sync.Map // by subject, the deliveries that the server must not give to others
	refused  sync.Map // the sweeps whose refusal has been logged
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
		Conn: c, name: fmt.Sprintf("%s-%d", cmp.Or(host, "worker"), os.Getpid()), handler: handler,
		free: make(chan struct{}, slots), finished: make(chan finished, slots),
	}
	w.release(slots)

	// Results that are on their way when ctx ends get a moment to arrive.
	grace, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	var background sync.WaitGroup
	background.Go(func() { w.bundle(grace) })
	key := rand.Text()
	var pulse sync.WaitGroup
	pulse.Go(func() { w.pulse(ctx, key) })

	err := w.pull(ctx, grace)
	defer time.AfterFunc(c.ackWait/4, cancel).Stop()
	w.tasks.Wait()
	close(w.finished)
	background.Wait()
	if err != nil {
		return err
	}
	pulse.Wait()
	_ = c.reports.Delete(grace, key) // or else it expires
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
func (w *worker) pulse(ctx context.Context, key string) {
	period := w.ackWait / 5
	for alive := true; alive && !w.nats.IsClosed(); alive = pause(ctx, period) {
		if !w.nats.IsConnected() {
			continue
		}
		for _, m := range w.held.Range {
			_ = m.(jetstream.Msg).InProgress() // at worst the job runs twice
		}
		request, cancel := context.WithTimeout(ctx, period)
		w.report(request, key)
		cancel()
	}
}
