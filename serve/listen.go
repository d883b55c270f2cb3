package serve

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	callTimeout   = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	drainTimeout  = time.Second
	shortestToken = 16
)

// Endpoint says where a server listens, and who may call it. Every name but Address is that of a file.
type Endpoint struct {
	Address   string
	Cert, Key string
	ClientCA  string // a caller with a certificate that this has signed is let in
	Token     string // and so is one that sends this bearer token
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

func (e Endpoint) authenticates() bool { return e.ClientCA != "" || e.Token != "" }

// Validate refuses an endpoint that other machines could reach without TLS and credentials.
func (e Endpoint) Validate() error {
	host, _, err := net.SplitHostPort(e.Address)
	switch {
	case err != nil:
		return fmt.Errorf("-listen: %w", err)
	case (e.Cert == "") != (e.Key == ""):
		return errors.New("-tls-cert and -tls-key go together")
	case e.ClientCA != "" && e.Cert == "":
		return errors.New("-client-ca needs -tls-cert and -tls-key")
	case !isLoopback(host) && (e.Cert == "" || !e.authenticates()):
		return fmt.Errorf("-listen %s is not a loopback address, so it needs -tls-cert and -tls-key, and -client-ca or -token-file", e.Address)
	}
	return nil
}

// URL returns what a caller puts before the name of an endpoint.
func (e Endpoint) URL() string {
	host, port, _ := net.SplitHostPort(e.Address) // Validate reports that
	if address, err := netip.ParseAddr(host); host == "" || err == nil && address.IsUnspecified() {
		host, _ = os.Hostname() // without one, the reader fills it in
	}
	if e.Cert != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

// Serve answers with handler until ctx ends. It first calls ready with its URL, in which port 0 has become a free one.
func (e Endpoint) Serve(ctx context.Context, handler http.Handler, errorLog *log.Logger, ready func(url string)) error {
	if err := e.Validate(); err != nil {
		return err
	}
	handler, err := e.guard(handler)
	if err != nil {
		return err
	}
	security, err := e.tlsConfig()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", e.Address)
	if err != nil {
		return err
	}
	if security != nil {
		listener = tls.NewListener(listener, security)
	}
	server := &http.Server{
		Handler: handler, ErrorLog: errorLog, MaxHeaderBytes: 64 << 10,
		ReadTimeout: callTimeout, WriteTimeout: callTimeout, IdleTimeout: idleTimeout,
	}
	e.Address = listener.Addr().String()
	ready(e.URL())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	_ = server.Shutdown(drain) // the calls that take longer are cut off
	return server.Close()
}

// tlsConfig returns nil if there is no certificate. That is read for each connection, so it can be renewed.
func (e Endpoint) tlsConfig() (*tls.Config, error) {
	if e.Cert == "" {
		return nil, nil
	}
	certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(e.Cert, e.Key)
		return &pair, err
	}
	if _, err := certificate(nil); err != nil {
		return nil, fmt.Errorf("-tls-cert and -tls-key: %w", err)
	}
	config := &tls.Config{GetCertificate: certificate}
	if e.ClientCA == "" {
		return config, nil
	}
	authorities, err := os.ReadFile(e.ClientCA)
	if err != nil {
		return nil, fmt.Errorf("-client-ca: %w", err)
	}
	config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
	if !config.ClientCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("-client-ca: %s holds no PEM certificate", e.ClientCA)
	}
	return config, nil
}

// guard lets in the callers with credentials, and anyone's health checks. Where no credentials are asked
// for, it keeps out web pages, which a browser on this machine could otherwise call the server for.
func (e Endpoint) guard(next http.Handler) (http.Handler, error) {
	if !e.authenticates() {
		return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
				http.Error(w, "this server answers only as localhost or 127.0.0.1", http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, r)
		})), nil
	}
	hasToken, err := e.tokenCheck()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hasCertificate := r.TLS != nil && len(r.TLS.VerifiedChains) > 0
		if !hasCertificate && !hasToken(r) && r.URL.Path != "/healthz" && r.URL.Path != "/livez" {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "this server needs a client certificate or a token", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}), err
}

func (e Endpoint) tokenCheck() (func(*http.Request) bool, error) {
	if e.Token == "" {
		return func(*http.Request) bool { return false }, nil
	}
	text, err := os.ReadFile(e.Token)
	if err != nil {
		return nil, fmt.Errorf("-token-file: %w", err)
	}
	token := strings.TrimSpace(string(text))
	if len(token) < shortestToken {
		return nil, fmt.Errorf("-token-file: the token in %s has fewer than %d characters", e.Token, shortestToken)
	}
	wanted := sha256.Sum256([]byte("Bearer " + token))
	return func(r *http.Request) bool {
		given := sha256.Sum256([]byte(r.Header.Get("Authorization")))
		return subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
	}, nil
}
