package policy_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy"
)

// A service loads a policy once, and asks it where each VM should go.
func Example() {
	p, err := policy.Load("testdata/v1-shared.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	cluster, err := env.NewCluster(env.Uniform(2, 40, 90, 10))
	if err != nil {
		log.Fatal(err)
	}
	// Only node 1 of PM 1 keeps room for more than one core.
	little := trace.Size(1, 2)
	err = errors.Join(cluster.SetFree(0, 0, little), cluster.SetFree(0, 1, little), cluster.SetFree(1, 0, little))
	if err != nil {
		log.Fatal(err)
	}

	at, err := p.Choose(cluster, trace.Size(4, 8))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("PM", at.PM, "node", at.Node)
	_, err = p.Choose(cluster, trace.Size(64, 8))
	fmt.Println(errors.Is(err, policy.ErrNoRoom))
	// Output:
	// PM 1 node 1
	// true
}
