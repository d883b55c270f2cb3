package trace_test

import (
	"fmt"
	"log"
	"os"

	"github.com/vmsched/vmsched/env/trace"
)

// A trace is built from requests, or read from a file with Read. It can be written in either Form.
func Example() {
	t := trace.New("two VMs", []trace.Request{
		{Size: trace.Size(4, 8), Arrival: 0, Lifetime: 90 * trace.Second},
		{Size: trace.Size(2, 4), Arrival: 60 * trace.Second, Lifetime: trace.Never},
	})
	for vm, created := range t.Events {
		fmt.Println("VM", vm, "created:", created)
	}
	if err := t.Write(os.Stdout, trace.RowForm); err != nil {
		log.Fatal(err)
	}
	// Output:
	// VM 0 created: true
	// VM 1 created: true
	// VM 0 created: false
	// vmid,cpu,mem,at,lt
	// 0,4,8,0,90
	// 1,2,4,60,
}
