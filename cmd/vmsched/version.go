package main

import (
	"context"
	"flag"
	"fmt"
	"runtime"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/internal/kernel"
)

var versionCommand = cli.Command{
	Name:    "version",
	Summary: "print the release, a hash of the code that decides results, and the kernels in use",
	Example: "vmsched version",
	Setup: func(*flag.FlagSet) cli.Action {
		return func(_ context.Context, console cli.Console, _ []string) error {
			_, err := fmt.Fprintf(console.Out, "vmsched %s %s %s/%s, kernels: %s\n",
				vmsched.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, kernel.Name())
			return err
		}
	},
}
