package lifetime_test

import (
	"fmt"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/lifetime"
)

// A model learns from a trace in which small VMs leave after a minute and large ones stay.
func Example() {
	const minute, hour = 60 * trace.Second, 3600 * trace.Second
	var requests []trace.Request
	for i := range trace.Time(500) {
		requests = append(requests,
			trace.Request{Size: trace.Size(1, 2), Arrival: i * hour, Lifetime: minute},
			trace.Request{Size: trace.Size(8, 16), Arrival: i * hour, Lifetime: trace.Never})
	}
	t := trace.New("two kinds", requests)
	n := len(t.VMs)

	model := lifetime.Fit(t, n)
	classes := model.Classify(t, n)
	small, large := classes[n-2], classes[n-1]
	fmt.Println("a new small VM is likely to run for 10 hours:", model.Survival(small, 0, 10*hour) > 0.5)
	fmt.Println("a new large VM is likely to run for 10 hours:", model.Survival(large, 0, 10*hour) > 0.5)
	// Output:
	// a new small VM is likely to run for 10 hours: false
	// a new large VM is likely to run for 10 hours: true
}
