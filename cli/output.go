package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/chart"
)

// Output is what a flag tells a command to write.
type Output struct {
	Flag string // without its dash
	Path string // if empty, nothing is written
	Plot bool   // the extension must name a format of plots
	// Files, if not nil, makes Path a directory that need not exist yet, and names the files written in it.
	Files []string
}

// CheckOutputs refuses an output that cannot be written, or that would replace an input, a file of a
// training run or another output. Every command calls it, or [ConfigFlags.Guard], before its work.
// An input is a file, or a directory of runs; one that does not exist is passed over.
func CheckOutputs(inputs []string, outputs ...Output) error {
	var read []string
	for _, input := range inputs {
		read = append(read, filesOf(input)...)
	}
	for i, o := range outputs {
		if err := o.check(read, outputs[:i]); err != nil {
			return fmt.Errorf("-%s %s: %w", o.Flag, o.Path, err)
		}
	}
	return nil
}

// filesOf returns the file at path, or the files of the runs under it.
func filesOf(path string) (files []string) {
	if info, err := os.Stat(path); err != nil {
		return nil
	} else if !info.IsDir() {
		return []string{path}
	}
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, _ error) error { // what cannot be listed is not read
		if training.IsFileName(filepath.Base(name)) {
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files
}

func (o Output) check(read []string, earlier []Output) error {
	for _, path := range o.paths() {
		for _, input := range read {
			if atomicfile.Replaces(path, input) {
				return fmt.Errorf("it would overwrite %s, which this command reads", input)
			}
		}
		if training.Owns(path) || training.Owns(atomicfile.Resolve(path)) {
			return errors.New("it would overwrite a file of a training run")
		}
		for _, other := range earlier {
			for _, taken := range other.paths() {
				if atomicfile.Replaces(path, taken) || atomicfile.Replaces(taken, path) {
					return fmt.Errorf("-%s writes the same file", other.Flag)
				}
			}
		}
	}
	switch {
	case o.Path == "":
		return nil
	case o.Files != nil:
		return atomicfile.CheckDir(o.Path, o.Files...)
	case o.Plot:
		if err := chart.CheckName(o.Path); err != nil {
			return err
		}
	}
	return atomicfile.CheckFile(o.Path)
}

func (o Output) paths() (paths []string) {
	if o.Path == "" {
		return nil
	}
	if o.Files == nil {
		return []string{o.Path}
	}
	for _, name := range o.Files {
		paths = append(paths, filepath.Join(o.Path, name))
	}
	return paths
}

// Guard makes [ConfigFlags.Config] and [ConfigFlags.Load] call [CheckOutputs] before any trace is read.
// They add the configs, and the files that those name, to inputs: the values of -policy, say.
func (f *ConfigFlags) Guard(inputs []string, outputs ...Output) {
	f.inputs = append(f.inputs, inputs...)
	f.outputs = append(f.outputs, outputs...)
}

// Inputs lists what a command may read for the config that it loaded and for its -policy flags.
func (f *ConfigFlags) Inputs(c *config.Config, policies []string) []string {
	return slices.Concat(c.Sources(), policies, *f.Configs)
}
