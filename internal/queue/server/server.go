// Package server embeds nats-server, for those who have no server of their own.
// It is a package apart so that programs which only use the queue do not build it.
package server

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Options configure a server.
type Options struct {
	// Listen is HOST:PORT, or :PORT or PORT for loopback. Port 0 is any free one.
	Listen string
	// Dir is where the queue is kept; a server started on it again carries on.
	Dir string
	// Token, if set, is required of every client.
	Token string
	// Cert and Key are PEM files that turn TLS on.
	Cert, Key string
	// ClientCA is a PEM file. If set, clients need a certificate that it signed.
	ClientCA string
}

// ErrExposed reports an address that others could reach without credentials.
var ErrExposed = errors.New("listening beyond loopback needs credentials")

// address returns where to listen, if that is safe. Of names it trusts only
// localhost, which it does not look up.
func (o Options) address() (host string, port int, err error) {
	listen := o.Listen
	if !strings.Contains(listen, ":") {
		listen = ":" + listen
	}
	host, portText, err := net.SplitHostPort(listen)
	number, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return "", 0, fmt.Errorf("cannot listen on %q: want HOST:PORT or :PORT", o.Listen)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && o.Token == "" && o.ClientCA == "" {
		return "", 0, fmt.Errorf("%s: %w", o.Listen, ErrExposed)
	}
	return host, int(number), nil
}

func (o Options) natsOptions() (*natsserver.Options, error) {
	host, port, err := o.address()
	if err != nil {
		return nil, err
	}
	options := &natsserver.Options{
		Host: host, Port: cmp.Or(port, natsserver.RANDOM_PORT), Authorization: o.Token,
		JetStream: true, StoreDir: o.Dir, NoSigs: true,
	}
	if o.Cert == "" && o.Key == "" && o.ClientCA == "" {
		return options, nil
	}
	if o.Cert == "" || o.Key == "" {
		return nil, errors.New("a server with TLS needs both a certificate and its key")
	}
	options.TLSVerify = o.ClientCA != ""
	options.TLSConfig, err = natsserver.GenTLSConfig(&natsserver.TLSConfigOpts{
		CertFile: o.Cert, KeyFile: o.Key, CaFile: o.ClientCA, Verify: options.TLSVerify,
	})
	return options, err
}

// Server is a running NATS server with JetStream.
type Server struct {
	nats        *natsserver.Server
	lock        *flock.Flock
	certificate *x509.Certificate // nil without TLS
}

// Start starts a server and returns when it accepts clients.
func Start(o Options) (*Server, error) {
	options, err := o.natsOptions()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, err
	}
	s := &Server{lock: flock.New(filepath.Join(o.Dir, "lock"))}
	if options.TLSConfig != nil {
		s.certificate = options.TLSConfig.Certificates[0].Leaf
	}
	if locked, err := s.lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("another server is using %s", o.Dir))
	}
	if s.nats, err = natsserver.NewServer(options); err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	fatal := make(fatalErrors, 1)
	s.nats.SetLogger(fatal, false, false)
	s.nats.Start()
	select {
	case err = <-fatal:
	default:
		if s.nats.ReadyForConnections(time.Minute) {
			return s, nil
		}
		err = errors.New("it did not become ready")
	}
	s.Stop()
	return nil, fmt.Errorf("starting the NATS server: %w", err)
}

// URL is the address for clients. Those of a server that listens on all addresses are on other machines.
func (s *Server) URL() string {
	addresses, _ := net.InterfaceAddrs() // without them, the host's name is used
	return clientURL(s.nats.ClientURL(), s.certificate, addresses)
}

// clientURL puts a host that clients can dial in place of 0.0.0.0 or ::. It is the first that the
// certificate names, or else the first of this machine's addresses that other machines can reach.
func clientURL(listening string, certificate *x509.Certificate, own []net.Addr) string {
	u, err := url.Parse(listening)
	if err != nil || !net.ParseIP(u.Hostname()).IsUnspecified() {
		return listening
	}
	var hosts []string
	var ips []net.IP
	if certificate != nil {
		hosts = slices.DeleteFunc(slices.Clone(certificate.DNSNames), func(name string) bool { return name == "localhost" || strings.Contains(name, "*") })
		ips = slices.Clone(certificate.IPAddresses)
	}
	for _, address := range own {
		if network, is := address.(*net.IPNet); is && network.IP.To4() != nil {
			ips = append(ips, network.IP)
		}
	}
	for _, ip := range ips {
		if ip.IsGlobalUnicast() {
			hosts = append(hosts, ip.String())
		}
	}
	name, _ := os.Hostname()
	u.Host = net.JoinHostPort(cmp.Or(append(hosts, name, "localhost")...), u.Port())
	return u.String()
}

// InProcess connects a client of this process without a socket, and so without TLS.
func (s *Server) InProcess() nats.Option { return nats.InProcessServer(s.nats) }

// Stop stops the server and returns when its files are written.
func (s *Server) Stop() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	_ = s.lock.Unlock() // the end of the process releases it too
}

// fatalErrors is a logger that keeps the first fatal error: the server has no other
// way to say why it did not start.
type fatalErrors chan error

func (f fatalErrors) Fatalf(format string, v ...any) {
	select {
	case f <- fmt.Errorf(format, v...):
	default:
	}
}

func (fatalErrors) Noticef(string, ...any) {}
func (fatalErrors) Warnf(string, ...any)   {}
func (fatalErrors) Errorf(string, ...any)  {}
func (fatalErrors) Debugf(string, ...any)  {}
func (fatalErrors) Tracef(string, ...any)  {}
