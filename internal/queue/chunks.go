package queue

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/vmsched/vmsched/internal/progress"
)

// Content travels in chunks, each a request of its own, and only a few at a time on one connection.
// JetStream's object store sends all at once: on a slow link that runs into its timeouts, holds up
// the heartbeats of running jobs, and begins again after every disconnection.
const (
	chunkSize    = 128 << 10
	chunksAtOnce = 4
	sizeHeader   = "Vmsched-Size" // of the whole content
)

func (s *Store) stream() string { return "vmsched-files-" + s.sweep }
func (s *Store) prefix() string { return "vmsched.files." + s.sweep + "." }

func (s *Store) subject(digest Digest, chunk int64) string {
	return fmt.Sprintf("%s%s.%d", s.prefix(), digest, chunk)
}

// upload stores content, unless the store has it. The first chunk goes last, and so marks it as whole.
func (s *Store) upload(ctx context.Context, content io.ReaderAt, size int64) (Digest, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(content, 0, size)); err != nil {
		return "", err
	}
	digest := Digest(hex.EncodeToString(hash.Sum(nil)))
	stream, err := s.open(ctx)
	if err != nil {
		return "", err
	}
	if size > chunkSize {
		if _, err := stream.GetLastMsgForSubject(ctx, s.subject(digest, 0)); err == nil {
			return digest, nil
		}
	}
	bar := progress.Start(ctx, fmt.Sprintf("uploading %.1f MB", float64(size)/1e6), float64(size))
	defer bar.Close()
	send := func(ctx context.Context, chunk int64) error {
		data, err := io.ReadAll(io.NewSectionReader(content, chunk*chunkSize, min(chunkSize, size-chunk*chunkSize)))
		if err != nil {
			return err
		}
		header := nats.Header{sizeHeader: {strconv.FormatInt(size, 10)}}
		_, err = s.conn.js.PublishMsg(ctx, &nats.Msg{Subject: s.subject(digest, chunk), Header: header, Data: data})
		if err == nil {
			bar.Add(float64(len(data)))
		}
		return err
	}
	if err := s.each(ctx, 1, chunksIn(size), send); err != nil {
		return "", err
	}
	return digest, s.each(ctx, 0, 1, send)
}

// download writes the content that has this digest to dst.
func (s *Store) download(ctx context.Context, digest Digest, dst io.Writer) error {
	if !validDigest.MatchString(string(digest)) {
		return fmt.Errorf("%q is not the digest of a file", digest)
	}
	stream, err := s.open(ctx)
	if err != nil {
		return err
	}
	hash := sha256.New()
	dst = io.MultiWriter(dst, hash)
	for next, chunks := int64(0), int64(1); next < chunks; {
		batch := make([]*jetstream.RawStreamMsg, min(chunksAtOnce, chunks-next))
		err := s.each(ctx, next, next+int64(len(batch)), func(ctx context.Context, chunk int64) (err error) {
			batch[chunk-next], err = stream.GetLastMsgForSubject(ctx, s.subject(digest, chunk))
			return err
		})
		if err != nil {
			return err
		}
		for _, m := range batch {
			if _, err := dst.Write(m.Data); err != nil {
				return err
			}
		}
		size, _ := strconv.ParseInt(batch[0].Header.Get(sizeHeader), 10, 64) // the digest finds a wrong one
		next, chunks = next+int64(len(batch)), chunksIn(size)
	}
	if hex.EncodeToString(hash.Sum(nil)) != string(digest) {
		return errors.New("the content does not match its digest")
	}
	return nil
}

func chunksIn(size int64) int64 { return (size + chunkSize - 1) / chunkSize }

func (s *Store) open(ctx context.Context) (stream jetstream.Stream, err error) {
	err = s.conn.carry(ctx, func(ctx context.Context) error {
		stream, err = s.conn.js.Stream(ctx, s.stream())
		return err
	})
	return stream, err
}

// each carries the request for every chunk in a range, several at once.
func (s *Store) each(ctx context.Context, from, to int64, request func(ctx context.Context, chunk int64) error) error {
	group, going := errgroup.WithContext(ctx)
	group.SetLimit(chunksAtOnce)
	for chunk := from; chunk < to && going.Err() == nil; chunk++ {
		group.Go(func() error {
			return s.conn.carry(going, func(ctx context.Context) error { return request(ctx, chunk) })
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// carry makes a request of a transfer, with retries, when the connection has room for it.
func (c *Conn) carry(ctx context.Context, request func(context.Context) error) error {
	if err := c.lanes.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.lanes.Release(1)
	return c.retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, 2*c.ackWait)
		defer cancel()
		return request(ctx)
	})
}
