package server

import (
	"crypto/x509"
	"errors"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
)

// These addresses are only ever parsed: nothing binds or dials them.
func TestOnlyLoopbackIsAllowedWithoutCredentials(t *testing.T) {
	for listen, want := range map[string]string{
		"4222": "127.0.0.1", ":4222": "127.0.0.1", "LocalHost:4222": "127.0.0.1", "127.0.0.1:4222": "127.0.0.1", "[::1]:4222": "::1",
	} {
		if host, port, err := (Options{Listen: listen}).address(); host != want || port != 4222 || err != nil {
			t.Errorf("%s: %s, %d, %v", listen, host, port, err)
		}
	}
	for _, listen := range []string{"0.0.0.0:4222", "[::]:4222", "192.0.2.1:4222", "0:4222", "localhost.example:4222", "127.0.0.1.example:1"} {
		for _, o := range []Options{{Listen: listen}, {Listen: listen, Cert: "c", Key: "k"}} {
			if _, err := o.natsOptions(); !errors.Is(err, ErrExposed) {
				t.Errorf("%+v: %v", o, err)
			}
		}
		for _, o := range []Options{{Listen: listen, Token: "t"}, {Listen: listen, ClientCA: "ca"}} {
			if _, _, err := o.address(); err != nil {
				t.Errorf("%+v: %v", o, err)
			}
		}
	}
	for _, o := range []Options{{}, {Listen: "localhost"}, {Listen: ":70000"}, {Listen: ":-1"}, {Listen: "nats://localhost:1"}, {Listen: ":1", ClientCA: "ca"}} {
		if _, err := o.natsOptions(); err == nil {
			t.Errorf("accepted %+v", o)
		}
	}
}

func start(t *testing.T, o Options) *Server {
	t.Helper()
	s, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}

func TestATokenIsRequiredOnceSet(t *testing.T) {
	s := start(t, Options{Listen: "127.0.0.1:0", Dir: t.TempDir(), Token: "right"})
	for token, want := range map[string]error{"": nats.ErrAuthorization, "wrong": nats.ErrAuthorization, "right": nil} {
		conn, err := nats.Connect(s.URL(), nats.Token(token))
		if !errors.Is(err, want) {
			t.Errorf("token %q: %v", token, err)
		}
		conn.Close()
	}
}

func TestATakenPortOrDirectoryIsAClearError(t *testing.T) {
	dir := t.TempDir()
	taken := strings.TrimPrefix(start(t, Options{Listen: "127.0.0.1:0", Dir: dir}).URL(), "nats://")
	for want, o := range map[string]Options{
		taken:            {Listen: taken, Dir: t.TempDir()},
		"another server": {Listen: "127.0.0.1:0", Dir: dir},
	} {
		if _, err := Start(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

// These addresses are only ever printed.
func TestAServerOnAllAddressesNamesOneThatOthersCanDial(t *testing.T) {
	own := []net.Addr{&net.IPNet{IP: net.IPv4(127, 0, 0, 1)}, &net.IPNet{IP: net.ParseIP("fe80::1")}, &net.IPNet{IP: net.IPv4(192, 0, 2, 7)}}
	host, _ := os.Hostname()
	for want, got := range map[string]string{
		"nats://192.0.2.7:4222":    clientURL("nats://0.0.0.0:4222", nil, own),
		"nats://192.0.2.7:1":       clientURL("nats://[::]:1", nil, own),
		"nats://" + host + ":2":    clientURL("nats://0.0.0.0:2", nil, own[:2]),
		"nats://127.0.0.1:4222":    clientURL("nats://127.0.0.1:4222", nil, own),
		"tls://head.example:4222":  clientURL("tls://0.0.0.0:4222", &x509.Certificate{DNSNames: []string{"localhost", "*.example", "head.example"}}, own),
		"tls://[2001:db8::1]:4222": clientURL("tls://0.0.0.0:4222", &x509.Certificate{IPAddresses: []net.IP{net.ParseIP("2001:db8::1")}}, own),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
