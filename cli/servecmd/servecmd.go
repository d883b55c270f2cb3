// Package servecmd is `vmsched serve`: it puts a policy behind kube-scheduler, Nova or any other scheduler.
package servecmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/internal/kubeflags"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/serve"
	"github.com/vmsched/vmsched/serve/kube"
)

// Command returns the command. The registry gives it the rules.
func Command(registry experiment.Registry) cli.Command {
	return cli.Command{
		Name:    "serve",
		Summary: "put a policy behind kube-scheduler, Nova or a scheduler of your own",
		Example: "vmsched serve -policy best-fit -kubeconfig ~/.kube/config -shadow\nvmsched serve -print scheduler",
		Setup: func(flags *flag.FlagSet) cli.Action {
			c := &command{registry: registry, config: cli.NewConfigFlags(flags), access: kubeflags.Declare(flags)}
			flags.StringVar(&c.policy, "policy", "", "a rule's `name`, a policy file or a run directory")
			flags.BoolVar(&c.shadow, "shadow", false, "change nothing, and print what would have been chosen")
			flags.StringVar(&c.print, "print", "", "print `what` a deployment needs, and stop: scheduler, rbac, openapi, weigher, or the rule that -policy names")
			flags.StringVar(&c.endpoint.Address, "listen", "127.0.0.1:8787", "the `address`; any but loopback needs TLS and -client-ca or -token-file")
			flags.StringVar(&c.endpoint.Cert, "tls-cert", "", "the server's certificate `file`")
			flags.StringVar(&c.endpoint.Key, "tls-key", "", "the `file` of its key")
			flags.StringVar(&c.endpoint.ClientCA, "client-ca", "", "let in callers whose certificate this `file`'s authority has signed")
			flags.StringVar(&c.endpoint.Token, "token-file", "", "let in callers that send this `file`'s content as a bearer token")
			return c.run
		},
	}
}

type command struct {
	registry      experiment.Registry
	config        *cli.ConfigFlags
	access        *kube.Access
	endpoint      serve.Endpoint
	policy, print string
	shadow        bool
}

func (c *command) run(ctx context.Context, console cli.Console, _ []string) error {
	if c.print != "" {
		text, err := c.printed()
		fmt.Fprint(console.Out, text)
		return err
	}
	if err := c.endpoint.Validate(); err != nil {
		return err
	}
	options := serve.Options{Shadow: c.shadow, Out: console.Out, Log: console.Err}
	if err := c.loadPolicy(&options, console); err != nil {
		return err
	}
	if c.access.Given() {
		client, err := c.access.Client()
		if err != nil {
			return err
		}
		options.Client = client
	}
	server, err := serve.New(options)
	if err != nil {
		return fmt.Errorf("%s: %w", c.policy, err)
	}
	ctx, stop := cli.UntilInterrupt(ctx)
	defer stop()
	return c.endpoint.Serve(ctx, server, log.New(console.Err, "warning: ", 0), func(url string) {
		fmt.Fprintf(console.Err, "serving %s at %s; Ctrl-C stops\n", c.policy, url)
		if options.Client == nil {
			fmt.Fprintln(console.Err, "Without -kubeconfig or -in-cluster, only /v1/rank has preferences.")
		} else {
			fmt.Fprintln(console.Err, "With -print scheduler, this command prints what kube-scheduler needs to call it.")
		}
		go server.Run(ctx)
	})
}

func (c *command) loadPolicy(options *serve.Options, console cli.Console) error {
	if c.policy == "" {
		return errors.New("give a policy, such as -policy best-fit; -h lists the flags")
	}
	isRule := slices.ContainsFunc(c.registry.Heuristics, func(h baselines.Heuristic) bool { return strings.EqualFold(h.Name, c.policy) })
	if _, err := os.Stat(c.policy); err == nil && !isRule {
		options.PolicyFile = experiment.PolicyPath(c.policy)
		options.Policy, err = policy.Load(options.PolicyFile)
		return err
	}
	*c.config.Configs = slices.Insert(*c.config.Configs, 0, "fleet")
	_, sim, err := c.config.Load(c.registry, console)
	if err != nil {
		return err
	}
	rules, err := c.registry.Policies(sim, c.policy)
	if err != nil {
		return err
	}
	options.Policy = rules[0].Policy
	return nil
}

func (c *command) printed() (string, error) {
	switch c.print {
	case "scheduler":
		return c.endpoint.SchedulerConfiguration(c.shadow)
	case "rbac":
		return serve.RBAC, nil
	case "openapi":
		return serve.OpenAPI, nil
	case "weigher":
		return serve.NovaWeigher, nil
	case "rule":
		config, err := c.config.Config(c.registry)
		if err != nil {
			return "", err
		}
		if rule := config.Rules.Scheduler(strings.ToLower(c.policy)); rule != nil {
			return rule.Configuration(), nil
		}
		return "", errors.New("-print rule needs -policy k8s-default, k8s-most-allocated, nova-default or nova-pack")
	}
	return "", settings.Unknown("value of -print", c.print, []string{"scheduler", "rbac", "openapi", "weigher", "rule"})
}
