package sweepcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/internal/natsflags"
	"github.com/vmsched/vmsched/experiment/jobs"
	"github.com/vmsched/vmsched/experiment/sweep/remote"
	"github.com/vmsched/vmsched/internal/queue/server"
)

// connect returns the executor that the flags ask for, which is nil for this machine.
func (c *command) connect(ctx context.Context, console cli.Console) (_ jobs.Executor, disconnect func(), _ error) {
	if c.listen != "" {
		return c.serve(ctx, console)
	}
	if c.server.URL == "" {
		return nil, func() {}, nil
	}
	return connect(ctx, console, c.server)
}

func connect(ctx context.Context, console cli.Console, flags *natsflags.Flags, extra ...nats.Option) (_ jobs.Executor, disconnect func(), _ error) {
	conn, err := flags.Connect(ctx, console, extra...)
	if err != nil {
		return nil, nil, err
	}
	return remote.Executor{Conn: conn, Log: console.Err}, conn.Close, nil
}

// serve starts a server and connects to it.
func (c *command) serve(ctx context.Context, console cli.Console) (_ jobs.Executor, stop func(), _ error) {
	s, err := server.Start(server.Options{
		Listen: c.listen, Dir: cmp.Or(c.store, filepath.Join(cmp.Or(c.out, "runs"), "nats")),
		Token: c.server.Token, Cert: c.server.Cert, Key: c.server.Key, ClientCA: c.server.CA,
	})
	if errors.Is(err, server.ErrExposed) {
		err = fmt.Errorf("%w: set $%s here and for the workers, or require their certificates with -tls-ca", err, natsflags.TokenVariable)
	}
	if err != nil {
		return nil, nil, err
	}
	own := &natsflags.Flags{URL: nats.DefaultURL, Token: c.server.Token, Replicas: c.server.Replicas} // the URL is not dialled
	executor, disconnect, err := connect(ctx, console, own, s.InProcess())
	if err != nil {
		s.Stop()
		return nil, nil, err
	}
	fmt.Fprintf(console.Err, "listening; start workers with: %s\n", workerCommand(s.URL(), c.server))
	return executor, func() { disconnect(); s.Stop() }, nil
}

// workerCommand returns the command that joins a server with these credentials. It shows no secret.
func workerCommand(url string, server *natsflags.Flags) string {
	command := "vmsched worker -nats " + url
	var needs []string
	if server.Token != "" {
		needs = append(needs, "the same $"+natsflags.TokenVariable)
	}
	if server.Cert != "" {
		needs = append(needs, "-tls-ca, unless its system trusts this server's certificate")
	}
	if server.CA != "" {
		needs = append(needs, "-tls-cert and -tls-key, signed by "+server.CA)
	}
	for _, need := range needs {
		command += "\n  each needs " + need
	}
	return command
}
