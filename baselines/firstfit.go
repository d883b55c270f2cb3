package baselines

import "github.com/vmsched/vmsched/env"

// FirstFit takes the lowest legal action.
var FirstFit env.Policy = env.PolicyFunc((*env.Observation).FirstLegal)
