// Package cli holds what the commands share: flags, help, output streams and exit codes.
// Each command is a package under it.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/vmsched/vmsched/internal/progress"
	"github.com/vmsched/vmsched/internal/settings"
)

// Command is a command, a group of commands, or both.
type Command struct {
	Name    string
	Summary string // one line, without a full stop
	Args    string // names the arguments that are not flags; if empty, it takes none
	Example string // whole command lines
	// Setup declares the flags and returns what to run once they are parsed.
	Setup    func(flags *flag.FlagSet) Action
	Commands []Command
}

// Action is the work of a command. args holds the arguments that are not flags.
type Action func(ctx context.Context, console Console, args []string) error

// Console is where a command writes: results to Out, progress and warnings to Err.
type Console struct{ Out, Err io.Writer }

// Warn prints each note as a warning.
func (c Console) Warn(notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(c.Err, "warning:", note)
	}
}

// Main runs a command with the process's arguments, and exits if it fails.
func Main(c Command) {
	err := c.Run(context.Background(), Console{os.Stdout, os.Stderr}, os.Args[1:]...)
	if err == nil {
		return
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", c.Name, err)
	if errors.Is(err, context.Canceled) {
		os.Exit(130)
	}
	os.Exit(1)
}

// UntilInterrupt returns a context that Ctrl-C cancels, for a command that has something to save.
// A second Ctrl-C ends the process at once.
func UntilInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// Run runs the command, or the one under it that the first argument names.
func (c Command) Run(ctx context.Context, console Console, args ...string) error {
	if len(c.Commands) > 0 && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		if args[0] == "help" {
			return c.Run(ctx, console, slices.Concat(args[1:], []string{"-h"})...)
		}
		var names []string
		for _, sub := range c.Commands {
			names = append(names, sub.Name)
			if sub.Name == args[0] {
				sub.Name = c.Name + " " + sub.Name
				return sub.Run(ctx, console, args[1:]...)
			}
		}
		if c.Args == "" {
			return settings.Unknown("command", args[0], names)
		}
	}
	flags := flag.NewFlagSet(c.Name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	var action Action
	if c.Setup != nil {
		action = c.Setup(flags)
	}
	rest, err := parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		c.help(console.Out, flags)
		return nil
	case err != nil:
		return fmt.Errorf("%w; -h lists the flags", err)
	case action == nil:
		c.help(console.Err, flags)
		return errors.New("name a command")
	case len(rest) > 0 && c.Args == "":
		return fmt.Errorf("unexpected argument %q; -h lists the flags", rest[0])
	}
	return action(progress.To(ctx, console.Err), console, rest)
}

// parse reads flags from anywhere among args, and returns the other arguments.
func parse(flags *flag.FlagSet, args []string) (rest []string, err error) {
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return rest, err
		}
		rest, args = append(rest, flags.Arg(0)), flags.Args()[1:]
	}
}

func (c Command) help(w io.Writer, flags *flag.FlagSet) {
	fmt.Fprintf(w, "%s: %s.\n\nUsage:\n", c.Name, c.Summary)
	if c.Setup != nil {
		fmt.Fprintln(w, " ", strings.TrimSpace(c.Name+" [flags] "+c.Args))
	}
	if len(c.Commands) > 0 {
		fmt.Fprintf(w, "  %s COMMAND [-h]\n\nCommands:\n", c.Name)
		for _, sub := range c.Commands {
			fmt.Fprintf(w, "  %-9s %s\n", sub.Name, sub.Summary)
		}
	}
	var list strings.Builder
	flags.SetOutput(&list)
	if flags.PrintDefaults(); list.Len() > 0 {
		fmt.Fprint(w, "\nFlags:\n", list.String())
	}
	if c.Example != "" {
		fmt.Fprintf(w, "\nExample:\n  %s\n", strings.ReplaceAll(strings.TrimSpace(c.Example), "\n", "\n  "))
	}
}

// Repeated declares a flag that may be given several times.
func Repeated(flags *flag.FlagSet, name, usage string) *[]string {
	values := new([]string)
	flags.Func(name, usage, func(value string) error {
		*values = append(*values, value)
		return nil
	})
	return values
}
