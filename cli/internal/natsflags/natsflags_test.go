package natsflags

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/queue/server"
)

func wantAccess(t *testing.T, want bool, flags ...Flags) {
	t.Helper()
	for _, f := range flags {
		conn, err := f.Connect(t.Context(), cli.Console{Err: io.Discard})
		if (err == nil) != want {
			t.Errorf("%+v: %v", f, err)
		}
		if err == nil {
			conn.Close()
		}
	}
}

func write(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// certificate returns the files of a new certificate for loopback, which is its own authority.
func certificate(t *testing.T) (cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	signed := envtest.Must(x509.CreateCertificate(rand.Reader, template, template, public, private))(t)
	return write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: envtest.Must(x509.MarshalPKCS8PrivateKey(private))(t)}))
}

func TestTLSChecksBothSides(t *testing.T) {
	serverCert, serverKey := certificate(t)
	cert, key := certificate(t)
	otherCert, otherKey := certificate(t)
	s := envtest.Must(server.Start(server.Options{Listen: "127.0.0.1:0", Dir: t.TempDir(), Cert: serverCert, Key: serverKey, ClientCA: cert}))(t)
	defer s.Stop()
	wantAccess(t, true, Flags{URL: s.URL(), CA: serverCert, Cert: cert, Key: key})
	wantAccess(t, false,
		Flags{URL: s.URL(), CA: serverCert},
		Flags{URL: s.URL(), CA: serverCert, Cert: otherCert, Key: otherKey},
		Flags{URL: s.URL(), CA: otherCert, Cert: cert, Key: key})

	own := envtest.Must((&Flags{URL: s.URL()[len("tls://"):]}).Connect(t.Context(), cli.Console{Err: io.Discard}, s.InProcess()))(t)
	own.Close()
}

func TestACredentialsFileOpensAServerThatHasAnOperator(t *testing.T) {
	public := func(pair nkeys.KeyPair) string { return envtest.Must(pair.PublicKey())(t) }
	operator, resolver := envtest.Must(nkeys.CreateOperator())(t), new(natsserver.MemAccResolver)
	addAccount := func(storage int64) nkeys.KeyPair {
		account := envtest.Must(nkeys.CreateAccount())(t)
		claims := jwt.NewAccountClaims(public(account))
		claims.Limits.DiskStorage = storage
		_ = resolver.Store(public(account), envtest.Must(claims.Encode(operator))(t))
		return account
	}
	credentials := func(account nkeys.KeyPair) string {
		user := envtest.Must(nkeys.CreateUser())(t)
		token := envtest.Must(jwt.NewUserClaims(public(user)).Encode(account))(t)
		return write(t, envtest.Must(jwt.FormatUserConfig(token, envtest.Must(user.Seed())(t)))(t))
	}
	system, account := addAccount(0), addAccount(jwt.NoLimit)
	s := envtest.Must(natsserver.NewServer(&natsserver.Options{
		Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
		TrustedKeys: []string{public(operator)}, AccountResolver: resolver, SystemAccount: public(system),
	}))(t)
	s.Start()
	defer s.Shutdown()
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	wantAccess(t, true, Flags{URL: s.ClientURL(), Creds: credentials(account)})
	wantAccess(t, false, Flags{URL: s.ClientURL()}, Flags{URL: s.ClientURL(), Creds: credentials(envtest.Must(nkeys.CreateAccount())(t))})
}
