package onnx_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/onnx"
)

func TestEveryPolicyExportsToTheSameBytesAsItsFile(t *testing.T) {
	policytest.Each(t, func(t *testing.T, _ *env.Simulator, p *policy.Policy) {
		loaded := envtest.Must(policy.Decode(p.Encode()))(t)
		if !bytes.Equal(envtest.Must(onnx.Encode(p))(t), envtest.Must(onnx.Encode(loaded))(t)) {
			t.Error("the models differ")
		}
	})
}

func TestUnknownFeatureIsAnError(t *testing.T) {
	sim := policytest.Uniform(t, 5)
	for _, kind := range policytest.Kinds {
		for _, node := range []features.Node{{Kind: 1000}, {Kind: features.Operation, Op: kernel.Exp}} {
			p := policytest.Untrained(t, sim, kind)
			p.Schema.Graph.Nodes = append(p.Schema.Graph.Nodes, node)
			if _, err := onnx.Encode(p); err == nil || !strings.Contains(err.Error(), "no ONNX form") {
				t.Errorf("%s, kind %d: got the error %v", kind.Name, node.Kind, err)
			}
		}
	}
}
