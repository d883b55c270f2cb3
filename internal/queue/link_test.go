//go:build integration

package queue

import (
	"context"
	"log"
	"net"
	"testing"
	"time"
)

// connectSlowly connects through a relay on loopback that passes 4 Mbit/s each way.
func (s *site) connectSlowly() *Conn {
	const bytesPerTick, tick = 10_000, 20 * time.Millisecond
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.Cleanup(func() { _ = relay.Close() })
	pass := func(to, from net.Conn) {
		defer to.Close()
		for range time.Tick(tick) {
			data := make([]byte, bytesPerTick)
			n, err := from.Read(data)
			if _, _ = to.Write(data[:n]); err != nil {
				return
			}
		}
	}
	go func() {
		for {
			client, err := relay.Accept()
			if err != nil {
				return
			}
			if server, err := net.Dial("tcp", s.options.Listen); err == nil {
				go pass(server, client)
				go pass(client, server)
			}
		}
	}()
	c, err := Connect(s.Context(), relay.Addr().String(), Options{Version: "v1", Log: log.New(s, "", 0)})
	s.check(err)
	s.Cleanup(c.Close)
	return c
}

// Each transfer takes 40 s, which is four times as long as a worker may be silent.
func TestALargeFileCrossesASlowLinkWhileItsWorkerKeepsTheJob(t *testing.T) {
	t.Parallel()
	s := newSite(t, 0)
	sweep := s.open("a")
	for range 2 {
		s.work(s.connectSlowly(), 1, func(_ context.Context, spec []byte, slow *Store) ([]byte, error) {
			if string(spec) == "0" {
				s.wantRoundTrip(slow, sweep.Store, 20e6)
			} else {
				s.wantRoundTrip(sweep.Store, slow, 20e6)
			}
			return spec, nil
		})
	}
	wait := s.submit(sweep, numbered("", 2))
	s.await("both jobs", func() bool { return s.status(sweep.conn).Taken == 2 })
	rival := newGate()
	s.work(sweep.conn, 1, rival.handle)
	wantEchoes(t, "", wait())
	if rival.started.Load() > 0 || s.logged("lost the NATS server") > 0 {
		t.Errorf("%d jobs went to another worker; the log is:\n%s", rival.started.Load(), &s.log)
	}
}
