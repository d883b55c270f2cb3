// Package energy consolidates VMs to save energy, after Srikantaiah, Kansal and Zhao, "Energy Aware
// Consolidation for Cloud Computing" (HotPower 2008).
//
// A [Profile] is a power model made of measurements. [Policy] keeps PMs near the point at which a
// unit of work takes least energy, and [Search] finds the placement that no policy can beat.
package energy

import "github.com/vmsched/vmsched/env/trace"

// shares holds an allocated share of each resource.
type shares = [trace.Resources]float64

// rounding is the error allowed where two shares are compared.
const rounding = 1e-9
