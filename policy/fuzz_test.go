package policy_test

import (
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/internal/safetensors"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/onnx"
)

// checkUsable fails if data is accepted, but its policy cannot be saved, exported or played.
func checkUsable(t *testing.T, data []byte) {
	p, err := policy.Decode(data)
	if err != nil {
		return
	}
	envtest.Must(policy.Decode(p.Encode()))(t)
	envtest.Must(onnx.Encode(p))(t)
	layout := env.Uniform(3, 24, 48, 10)
	if p.Schema.Flat {
		layout = env.Uniform(p.Schema.PMs, 24, 48, 10)
	}
	layout.Nodes = p.Schema.Nodes
	c := envtest.Must(env.NewCluster(layout))(t)
	for _, size := range []trace.Vector{trace.Size(2, 4), trace.Size(8, 16), {}} {
		o := c.Observe(size)
		if err := c.Place(p.Place(o), o.Request); err != nil {
			t.Fatal(err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, kind := range policytest.Kinds[:4] { // those of version 1
		f.Add(stored(f, kind.Name))
	}
	for _, bad := range badFiles(f) {
		f.Add(bad.data)
	}
	f.Fuzz(checkUsable)
}

// FuzzDescription keeps the container sound, so that every input reaches the features.
func FuzzDescription(f *testing.F) {
	var files []safetensors.File
	for i, kind := range policytest.Kinds[:4] { // those of version 1
		files = append(files, envtest.Must(safetensors.Decode(stored(f, kind.Name)))(f))
		f.Add(uint(i), files[i].Metadata["policy"])
	}
	f.Fuzz(func(t *testing.T, kind uint, description string) {
		file := files[kind%uint(len(files))]
		file.Metadata["policy"] = description
		checkUsable(t, file.Encode())
	})
}
