package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"
)

// What all sweeps and workers share on the server.
const (
	jobStream     = "vmsched-jobs"
	jobPrefix     = "vmsched.jobs." // followed by SWEEP.JOB
	jobConsumer   = "workers"
	recordBucket  = "vmsched-records"
	recordPrefix  = "$KV." + recordBucket + "." // followed by a key
	reportBucket  = "vmsched-workers"
	versionHeader = "Vmsched-Version"
	storedHeader  = "Vmsched-Spec"   // the digest of a spec that is in the store, being too large for a message
	repeatHeader  = "Vmsched-Repeat" // marks a job that may have a record on its first delivery
)

// Options say how to use a server.
type Options struct {
	// Version names the program. Workers run only jobs of their own version.
	Version string
	// Replicas is the number of servers of a cluster that keep a copy of the
	// queue, 1 by default. It counts only for whoever creates the queue.
	Replicas int
	// AckWait is how long a worker may be silent before its jobs go to others,
	// 10 s by default. It counts only for whoever creates the queue.
	AckWait time.Duration
	// Log receives warnings. By default they go to the standard logger.
	Log *log.Logger
	// NATS holds credentials, TLS settings and the like.
	NATS []nats.Option
}

// Conn is a connection to the queue. It outlasts restarts of the server.
type Conn struct {
	version  string
	replicas int
	ackWait  time.Duration // every other delay derives from it
	log      *log.Logger
	nats     *nats.Conn
	js       jetstream.JetStream
	lanes    *semaphore.Weighted // one for each chunk that may be under way
	shared
}

// Connect connects to the servers in url, which are separated by commas, and
// creates the queue if it is not there.
func Connect(ctx context.Context, url string, o Options) (*Conn, error) {
	c := &Conn{
		version: o.Version, replicas: max(o.Replicas, 1), ackWait: cmp.Or(o.AckWait, 10*time.Second),
		log: cmp.Or(o.Log, log.Default()), lanes: semaphore.NewWeighted(chunksAtOnce),
	}
	options := append([]nats.Option{
		nats.Name("vmsched"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.PingInterval(10 * time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { c.log.Print("lost the NATS server; waiting for it to return") }),
		nats.ReconnectHandler(func(*nats.Conn) { c.log.Print("the NATS server is back") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.log.Print(err) }),
	}, o.NATS...)
	var err error
	if c.nats, err = nats.Connect(url, options...); err != nil {
		return nil, fmt.Errorf("connecting to the NATS server: %w", err)
	}
	if err := c.setUp(ctx); err != nil {
		c.Close()
		if errors.Is(err, nats.ErrNoResponders) {
			err = jetstream.ErrJetStreamNotEnabled
		}
		return nil, fmt.Errorf("setting up the queue: %w", err)
	}
	return c, nil
}

// Close closes the connection.
func (c *Conn) Close() { c.nats.Close() }

func (c *Conn) setUp(ctx context.Context) (err error) {
	c.js, err = jetstream.New(c.nats, jetstream.WithPublishAsyncTimeout(5*time.Second), jetstream.WithPublishAsyncMaxPending(1<<16))
	if err != nil {
		return err
	}
	if c.shared, err = c.provide(ctx); err != nil {
		return err
	}
	c.replicas, c.ackWait = c.jobs.CachedInfo().Config.Replicas, c.consumer.CachedInfo().Config.AckWait
	return nil
}

// create stores each message, atomically, unless its subject has one, and reports
// which subjects had. It is the key-value store's Create for many keys in one round trip.
func (c *Conn) create(ctx context.Context, messages []*nats.Msg) ([]bool, error) {
	existed := make([]bool, len(messages))
	acks := make([]jetstream.PubAckFuture, len(messages))
	return existed, c.retry(ctx, func() (err error) {
		for i, m := range messages {
			fresh := &nats.Msg{Subject: m.Subject, Header: maps.Clone(m.Header), Data: m.Data} // publishing changes it
			if acks[i], err = c.js.PublishMsgAsync(fresh, jetstream.WithExpectLastSequencePerSubject(0)); err != nil {
				return err
			}
		}
		for i, ack := range acks {
			select {
			case <-ack.Ok():
			case err := <-ack.Err():
				if existed[i] = errors.Is(err, jetstream.ErrKeyExists); !existed[i] {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
}

// retry repeats an idempotent step: for as long as the server is away, and a few
// times while it is there, since it may be starting or electing a leader.
func (c *Conn) retry(ctx context.Context, step func() error) error {
	const patience = 5
	for failures := 0; ; {
		err := step()
		if err == nil || c.nats.IsClosed() || failures == patience {
			return err
		}
		if c.nats.IsConnected() {
			failures++
		}
		if !pause(ctx, c.ackWait/100<<failures) {
			return ctx.Err()
		}
	}
}

// pause waits for d and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
