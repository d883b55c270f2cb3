//go:build integration

package queue

import (
	"fmt"
	"log"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
)

// startCluster starts three servers on loopback and returns them with their URLs.
func startCluster(s *site) (servers []*natsserver.Server, urls string) {
	var ports []int
	var routes, clientURLs []string
	for range 3 {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		s.check(err)
		ports, routes = append(ports, free.Addr().(*net.TCPAddr).Port), append(routes, "nats://"+free.Addr().String())
		s.check(free.Close())
	}
	for _, port := range ports {
		server, err := natsserver.NewServer(&natsserver.Options{
			ServerName: fmt.Sprint(port), Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, JetStream: true, StoreDir: s.TempDir(), NoSigs: true,
			Cluster: natsserver.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port}, Routes: natsserver.RoutesFromStr(strings.Join(routes, ",")),
		})
		s.check(err)
		server.Start()
		s.Cleanup(func() { server.Shutdown(); server.WaitForShutdown() })
		s.await("a server", func() bool { return server.ReadyForConnections(time.Second) })
		servers, clientURLs = append(servers, server), append(clientURLs, server.ClientURL())
	}
	s.await("the cluster", func() bool {
		return slices.ContainsFunc(servers, func(server *natsserver.Server) bool { return len(server.JetStreamClusterPeers()) == 3 })
	})
	return servers, strings.Join(clientURLs, ",")
}

func TestAReplicatedQueueSurvivesTheLossOfItsLeader(t *testing.T) {
	t.Parallel()
	s, g := &site{TB: t}, newGate()
	servers, urls := startCluster(s)
	c, err := Connect(t.Context(), urls, Options{Replicas: 3, Log: log.New(s, "", 0)})
	s.check(err)
	t.Cleanup(c.Close)
	sweep, err := c.Open(t.Context(), "a")
	s.check(err)
	digest, err := sweep.Put(t.Context(), "doc.go")
	s.check(err)

	s.work(c, 4, g.handle)
	wait := s.submit(sweep, numbered("", 50))
	s.await("four jobs", g.has(4))
	leader := slices.IndexFunc(servers, func(server *natsserver.Server) bool { return server.JetStreamIsStreamLeader("$G", jobStream) })
	servers[leader].Shutdown()
	close(g.open)
	wantEchoes(t, "", wait())
	s.check(sweep.GetDir(t.Context(), Files{"file": digest}, t.TempDir()))
}
