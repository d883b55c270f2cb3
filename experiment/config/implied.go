package config

import (
	"os"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/sheet"
)

// followNodeList takes the settings that a node list implies, so that a recorded one needs no config.
// Its column numa_nodes sets double_numa, unless a flag or a layer that is no earlier does. Its column
// max_pods is then the extra resource pods, which a trace or a state file may have.
func (c *Config) followNodeList(d *settings.Decoder, layers []settings.Layer) error {
	nodes, listed := c.Cluster.Nodes, d.LastLayer(nodesKey+".path")
	if nodes == nil || listed <= d.LastLayer("cluster_args.groups") {
		return nil
	}
	if info, err := os.Stat(string(nodes.Path)); err != nil || !info.Mode().IsRegular() {
		return nil // a pipe can be read only once, and readNodes reports a file that is missing
	}
	s, err := sheet.Open(string(nodes.Path))
	if err != nil {
		return err
	}
	defer s.Close()
	if s.Header("numa_nodes") != nil {
		return nil
	}
	numa, set := s.Column("numa_nodes"), d.LastLayer("cluster_args.double_numa")
	follows := set == 0 || set < listed && !layers[set-1].IsFlag()
	for first := 0; follows && s.Next(); {
		count := s.Int(numa)
		if count != 1 && count != 2 || first != 0 && count != first {
			s.Fail(numa, "all PMs must have 1 NUMA node, or all 2; -set cluster_args.double_numa=false overrules the column")
		}
		first, c.Cluster.DoubleNUMA = count, count == 2
	}
	if _, mapped := nodes.Extra["pods"]; !mapped && s.Column("max_pods") != sheet.Absent {
		nodes.Extra = withMeasure(nodes.Extra, "pods", trace.Measure{Column: "max_pods"})
		if _, mapped := c.Trace.Extra["pods"]; !mapped {
			c.Trace.Extra, c.Trace.Optional = withMeasure(c.Trace.Extra, "pods", trace.Measure{}), append(c.Trace.Optional, "pods")
		}
	}
	return s.Err()
}

func withMeasure(measures map[string]trace.Measure, name string, m trace.Measure) map[string]trace.Measure {
	if measures == nil {
		measures = map[string]trace.Measure{}
	}
	measures[name] = m
	return measures
}
