// Package exportcmd is the command that writes a policy as an ONNX model.
package exportcmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/onnx"
)

// Command is the command.
var Command = cli.Command{
	Name:    "export",
	Summary: "write a trained policy as an ONNX model, features and masking included",
	Example: "vmsched export -policy runs/recovering-ppo-1 -out policy.onnx",
	Setup: func(flags *flag.FlagSet) cli.Action {
		source := flags.String("policy", "", "a policy `file` or a run directory")
		out := flags.String("out", "policy.onnx", "the `file` to write")
		return func(_ context.Context, console cli.Console, _ []string) error { return export(console, *source, *out) }
	},
}

func export(console cli.Console, source, out string) error {
	if source == "" {
		return errors.New("give -policy, a policy file or a run directory")
	}
	if out == "" {
		return errors.New("-out needs the name of a file")
	}
	if err := cli.CheckOutputs([]string{source}, cli.Output{Flag: "out", Path: out}); err != nil {
		return err
	}
	source = experiment.PolicyPath(source)
	p, err := policy.Load(source)
	if err != nil {
		return err
	}
	model, err := onnx.Encode(p)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if err := atomicfile.Write(out, model); err != nil {
		return err
	}
	pms := "any number of"
	if p.Schema.Flat {
		pms = fmt.Sprint(p.Schema.PMs)
	}
	fmt.Fprintf(console.Err, "wrote %s, for %s %d-node PMs; its columns are %s\n", out, pms, p.Schema.Nodes, strings.Join(onnx.Columns(p), ", "))
	if p.Info.Synthetic {
		console.Warn("this policy was trained on the synthetic trace")
	}
	return nil
}
