package cli

import (
	"fmt"
	"os"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
)

// SpareInputs refuses the named flag's output file if it is one that the command reads.
func SpareInputs(flag, out string, inputs ...string) error {
	if target, err := os.Stat(out); err == nil && target.Mode().IsRegular() {
		for _, input := range inputs {
			if source, err := os.Stat(input); err == nil && os.SameFile(source, target) {
				return fmt.Errorf("-%s %s would overwrite a file that this command reads", flag, out)
			}
		}
	}
	return nil
}

// Inputs lists what a command may read for the config that it loaded and for its -policy flags.
func (f *ConfigFlags) Inputs(c *config.Config, policies []string) (paths []string) {
	for _, path := range c.Files() {
		paths = append(paths, *path)
	}
	for _, name := range policies {
		paths = append(paths, experiment.PolicyPath(name))
	}
	return append(paths, *f.Configs...)
}
