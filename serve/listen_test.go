package serve

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vmsched/vmsched/internal/envtest"
)

// SelfSigned writes a certificate for 127.0.0.1 that is its own authority, and its key.
func SelfSigned(t *testing.T) (cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil) // it cannot fail
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	signed := envtest.Must(x509.CreateCertificate(rand.Reader, template, template, public, private))(t)
	encoded := envtest.Must(x509.MarshalPKCS8PrivateKey(private))(t)
	return file(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), file(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

func file(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	envtest.Must(0, os.WriteFile(path, data, 0o600))(t)
	return path
}

// listen serves an empty page until the test ends, and returns its URL.
func listen(t *testing.T, e Endpoint) string {
	urls, failed := make(chan string, 1), make(chan error, 1)
	go func() {
		failed <- e.Serve(t.Context(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), log.New(io.Discard, "", 0), func(url string) { urls <- url })
	}()
	select {
	case err := <-failed:
		t.Fatal(err)
		return ""
	case url := <-urls:
		return url
	}
}

// status returns that of a request, or 0 if there is no answer.
func status(t *testing.T, security *tls.Config, url string, edit func(*http.Request)) int {
	request := envtest.Must(http.NewRequest(http.MethodPost, url, nil))(t)
	edit(request)
	response, err := (&http.Transport{TLSClientConfig: security, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestOnlyLoopbackGoesWithoutTLSAndCredentials(t *testing.T) {
	for e, allowed := range map[Endpoint]bool{
		{Address: "127.0.0.1:1"}:                            true,
		{Address: "[::1]:1"}:                                true,
		{Address: "localhost:1"}:                            true,
		{Address: ":1"}:                                     false,
		{Address: "0.0.0.0:1", Token: "t"}:                  false,
		{Address: "0.0.0.0:1", Cert: "c", Key: "k"}:         false,
		{Address: ":1", Cert: "c", Key: "k", Token: "t"}:    true,
		{Address: ":1", Cert: "c", Key: "k", ClientCA: "a"}: true,
		{Address: "127.0.0.1:1", ClientCA: "a"}:             false,
	} {
		if err := e.Validate(); (err == nil) != allowed {
			t.Errorf("%+v gives %v", e, err)
		}
	}
}

func TestOnlyCallersWithCredentialsAreLetIn(t *testing.T) {
	const token = "a-token-for-the-test"
	cert, key := SelfSigned(t)
	clientCert, clientKey := SelfSigned(t)
	url := listen(t, Endpoint{Address: "127.0.0.1:0", Cert: cert, Key: key, ClientCA: clientCert, Token: file(t, []byte(token+"\n"))})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(envtest.Must(os.ReadFile(cert))(t))
	for name, test := range map[string]struct {
		path, token, cert, key string
		want                   int
	}{
		"nothing":             {path: "/metrics", want: 401},
		"a health check":      {path: "/healthz", want: 200},
		"the token":           {path: "/prioritize", token: token, want: 200},
		"another token":       {path: "/prioritize", token: strings.ToUpper(token), want: 401},
		"the certificate":     {path: "/prioritize", cert: clientCert, key: clientKey, want: 200},
		"another certificate": {path: "/prioritize", cert: cert, key: key, want: 0},
	} {
		security := &tls.Config{RootCAs: roots}
		if test.cert != "" {
			security.Certificates = append(security.Certificates, envtest.Must(tls.LoadX509KeyPair(test.cert, test.key))(t))
		}
		if got := status(t, security, url+test.path, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+test.token) }); got != test.want {
			t.Errorf("%s gives %d", name, got)
		}
	}
}

func TestWebPagesCannotCallAServerOnLoopback(t *testing.T) {
	url := listen(t, Endpoint{Address: "127.0.0.1:0"})
	plain := status(t, nil, url, func(*http.Request) {})
	renamed := status(t, nil, url, func(r *http.Request) { r.Host = "page.example" })
	crossSite := status(t, nil, url, func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "cross-site") })
	if plain != 200 || renamed != 403 || crossSite != 403 {
		t.Errorf("got %d, %d and %d", plain, renamed, crossSite)
	}
}
