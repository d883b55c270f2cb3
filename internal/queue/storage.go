package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Where an account makes every stream reserve its size, these are the shares that ours take of the
// storage that is not yet reserved.
const (
	jobsShare    = 1.0 / 16
	recordsShare = 1.0 / 32
	reportsShare = 1.0 / 128
	resultsShare = 1.0 / 32
	filesShare   = 1.0 / 2
)

// The server's error codes that the client has no names for.
const (
	errNoStorage        = 10047
	errMaxBytesRequired = 10113
)

// shared is what all sweeps and workers share on the server.
type shared struct {
	jobs             jetstream.Stream
	consumer         jetstream.Consumer
	records, reports jetstream.KeyValue
}

// provide finds the shared parts, and creates those that the server lacks. They go by name, so those
// of an earlier call work again once a later one has created them anew.
func (c *Conn) provide(ctx context.Context) (s shared, err error) {
	s.jobs, _, err = c.stream(ctx, jobsShare, jetstream.StreamConfig{
		Name: jobStream, Subjects: []string{jobPrefix + ">"}, Retention: jetstream.WorkQueuePolicy,
	})
	if err != nil {
		return s, err
	}
	s.consumer, err = s.jobs.Consumer(ctx, jobConsumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		s.consumer, err = s.jobs.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: jobConsumer, AckWait: c.ackWait,
			MaxAckPending: -1, MaxWaiting: 1 << 16, // the workers' slots are the limit
		})
	}
	if err != nil {
		return s, err
	}
	if s.records, err = c.bucket(ctx, recordsShare, recordBucket, 0); err != nil {
		return s, err
	}
	s.reports, err = c.bucket(ctx, reportsShare, reportBucket, s.consumer.CachedInfo().Config.AckWait)
	return s, err
}

// stream finds a stream, or creates it. A full one refuses new messages and keeps the old.
func (c *Conn) stream(ctx context.Context, share float64, config jetstream.StreamConfig) (s jetstream.Stream, found bool, err error) {
	config.Replicas, config.Discard = c.replicas, jetstream.DiscardNew
	s, err = c.js.Stream(ctx, config.Name)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return s, err == nil, err
	}
	err = c.reserve(ctx, share, func(maxBytes int64) error {
		config.MaxBytes = maxBytes
		s, err = c.js.CreateStream(ctx, config)
		return err
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // another client came first, with another size
		s, err = c.js.Stream(ctx, config.Name)
	}
	return s, false, err
}

func (c *Conn) bucket(ctx context.Context, share float64, name string, ttl time.Duration) (jetstream.KeyValue, error) {
	bucket, err := c.js.KeyValue(ctx, name)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return bucket, err
	}
	err = c.reserve(ctx, share, func(maxBytes int64) error {
		bucket, err = c.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, TTL: ttl, Replicas: c.replicas, MaxBytes: maxBytes})
		return err
	})
	if errors.Is(err, jetstream.ErrBucketExists) {
		return c.js.KeyValue(ctx, name)
	}
	return bucket, err
}

// reserve calls create with no limit, or with a share of the account's storage if it must have one.
func (c *Conn) reserve(ctx context.Context, share float64, create func(maxBytes int64) error) error {
	const unlimitedRoom, least = 4 << 30, 16 << 10
	if err := create(-1); !hasCode(err, errMaxBytesRequired) {
		return err
	}
	account, err := c.js.AccountInfo(ctx)
	if err != nil {
		return err
	}
	tier, tiered := account.Tiers[fmt.Sprint("R", c.replicas)]
	if !tiered {
		tier = account.Tier
	}
	room := int64(unlimitedRoom)
	if tier.Limits.MaxStore > 0 {
		room = (tier.Limits.MaxStore - int64(tier.ReservedStore)) / int64(c.replicas)
	}
	size := max(int64(share*float64(room)), least)
	if largest := tier.Limits.StoreMaxStreamBytes; largest > 0 {
		size = min(size, largest)
	}
	// The server may have less to give than the account may take.
	for ; ; size /= 2 {
		if err := create(size); !hasCode(err, errNoStorage) || size <= least {
			return err
		}
	}
}

func hasCode(err error, code jetstream.ErrorCode) bool {
	answer, is := errors.AsType[*jetstream.APIError](err)
	return is && answer.ErrorCode == code
}
