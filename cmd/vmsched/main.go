// Vmsched trains and compares schedulers that place virtual machines on physical machines.
package main

import (
	"github.com/vmsched/vmsched/internal/cli"
)

func main() {
	cli.Main(cli.Command{
		Name:     "vmsched",
		Summary:  "train and compare schedulers of virtual machines",
		Example:  "vmsched train -config fading",
		Commands: []cli.Command{},
	})
}
