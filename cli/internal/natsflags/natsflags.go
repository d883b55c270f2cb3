// Package natsflags declares the flags with which commands reach a NATS server.
package natsflags

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/internal/queue"
)

// TokenVariable is the environment variable with the server's token. It is not a flag because
// other users of a machine can read a command line.
const TokenVariable = "VMSCHED_NATS_TOKEN"

// Flags holds the address of a server and the credentials for it.
type Flags struct {
	URL, Creds    string
	Cert, Key, CA string
	Token         string
	Replicas      int
}

// Declare declares the flags.
func Declare(flags *flag.FlagSet) *Flags {
	f := &Flags{Token: os.Getenv(TokenVariable)}
	flags.StringVar(&f.URL, "nats", "", "the `URL` of a NATS server with JetStream, or several with commas; a token goes in $"+TokenVariable)
	flags.StringVar(&f.Creds, "creds", "", "a NATS credentials `file`")
	flags.StringVar(&f.Cert, "tls-cert", "", "a PEM `file` with this side's TLS certificate")
	flags.StringVar(&f.Key, "tls-key", "", "a PEM `file` with the key of that certificate")
	flags.StringVar(&f.CA, "tls-ca", "", "a PEM `file` with the authority that signed the other side's certificate")
	flags.IntVar(&f.Replicas, "replicas", 1, "how many servers of a cluster keep the queue, if this command creates it")
	return f
}

// Connect connects to the server that the flags name.
func (f *Flags) Connect(ctx context.Context, console cli.Console, extra ...nats.Option) (*queue.Conn, error) {
	if f.URL == "" {
		return nil, errors.New("give the server, such as -nats nats://127.0.0.1:4222")
	}
	if (f.Cert == "") != (f.Key == "") {
		return nil, errors.New("-tls-cert and -tls-key go together")
	}
	options := append([]nats.Option{nats.Token(f.Token)}, extra...)
	if f.Creds != "" {
		options = append(options, nats.UserCredentials(f.Creds))
	}
	if f.Cert != "" {
		options = append(options, nats.ClientCert(f.Cert, f.Key))
	}
	if f.CA != "" {
		options = append(options, nats.RootCAs(f.CA))
	}
	conn, err := queue.Connect(ctx, f.URL, queue.Options{
		Version: vmsched.Version(), Replicas: f.Replicas, Log: log.New(console.Err, "", 0), NATS: options,
	})
	if errors.Is(err, nats.ErrAuthorization) {
		err = fmt.Errorf("%w; set $%s or give -creds", err, TokenVariable)
	}
	return conn, err
}
