package config

import "github.com/vmsched/vmsched/baselines"

// Rules holds the weights of the heuristics that copy real schedulers.
type Rules = baselines.Settings

func defaultRules() Rules { return baselines.DefaultSettings() }
