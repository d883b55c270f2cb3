package policy_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/internal/safetensors"
	"github.com/vmsched/vmsched/policy"
)

func save(t *testing.T, data []byte) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "mine.safetensors")
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// stored returns a file of format version 1. It is never to be written again.
func stored(t testing.TB, kind string) []byte {
	return envtest.Must(os.ReadFile(filepath.Join("testdata", "v1-"+kind+".safetensors")))(t)
}

func TestSaveThenLoadChangesNothing(t *testing.T) {
	policytest.Each(t, func(t *testing.T, sim *env.Simulator, p *policy.Policy) {
		p.Info = policy.Info{Agent: "mine", Scenario: "recovering", Trace: `Zürich "east" <1>.csv`, Synthetic: true}
		loaded := envtest.Must(policy.Load(save(t, p.Encode())))(t)
		if loaded.Info != p.Info || !bytes.Equal(loaded.Encode(), p.Encode()) {
			t.Errorf("the loaded policy, of %+v, differs from the saved one", loaded.Info)
		}
		for i, o := range someStates(t, sim) {
			if got, want := policytest.Scores(loaded, o), policytest.Scores(p, o); !slices.Equal(got, want) || loaded.Place(o) != p.Place(o) {
				t.Fatalf("state %d: got the scores %v, want %v", i, got, want)
			}
		}
	})
}

// fill places VMs of a few sizes on three PMs until one fits nowhere, and returns the actions as digits.
func fill(t *testing.T, p *policy.Policy) (actions string) {
	layout := env.Uniform(3, 24, 48, 10)
	layout.Machines[1].Capacity, layout.Machines[2].Capacity = trace.Size(16, 56), trace.Size(20, 36)
	sizes := []trace.Vector{trace.Size(2, 4), trace.Size(1, 2), trace.Size(8, 16), trace.Size(4, 8), trace.Size(0.5, 1), trace.Size(2, 8), trace.Size(4, 4)}
	for c := envtest.Must(env.NewCluster(layout))(t); ; {
		o := c.Observe(sizes[len(actions)%len(sizes)])
		if o.FirstLegal() < 0 {
			return actions
		}
		action := p.Place(o)
		if err := c.Place(action, o.Request); err != nil {
			t.Fatal(err)
		}
		actions += string(rune('0' + action))
	}
}

func TestVersion1FilesKeepTheirDecisions(t *testing.T) {
	for kind, want := range map[string]string{
		"shared":            "00022222200224444040444",
		"flat":              "11211151125111552512152",
		"shared-afterstate": "4544550004554110001100122111102213331",
		"flat-afterstate":   "4545555500111211211143324500032440000",
	} {
		if got := fill(t, envtest.Must(policy.Decode(stored(t, kind)))(t)); got != want {
			t.Errorf("%s: got the actions %s, want %s", kind, got, want)
		}
	}
}

func TestEveryTruncationIsReported(t *testing.T) {
	data := stored(t, "shared")
	for size := 0; size < len(data); size += min(7, max(len(data)-size-1, 1)) {
		if _, err := policy.Decode(data[:size]); !errors.Is(err, safetensors.ErrTruncated) {
			t.Fatalf("%d of %d bytes: got the error %v", size, len(data), err)
		}
	}
}

// A run that began from train.init resumes only if the digest in its checkpoint still matches.
func TestTheDigestOfAStoredPolicyNeverChanges(t *testing.T) {
	for _, kind := range []string{"shared", "flat", "shared-afterstate", "flat-afterstate"} {
		p := envtest.Must(policy.Decode(stored(t, kind)))(t)
		resaved := envtest.Must(policy.Decode(p.Encode()))(t)
		want := fmt.Sprintf("%x", sha256.Sum256(stored(t, kind)))
		if p.Digest() != want || resaved.Digest() != want {
			t.Errorf("%s: got %s, and %s once saved again; want %s", kind, p.Digest(), resaved.Digest(), want)
		}
	}
}

func TestNoFlippedBitGivesAnotherPolicy(t *testing.T) {
	p := envtest.Must(policy.Decode(stored(t, "shared")))(t)
	data := p.Encode()
	for i := 0; i < len(data); i += 3 {
		damaged := slices.Clone(data)
		damaged[i] ^= 1 << (i % 8)
		if loaded, err := policy.Decode(damaged); err == nil && loaded.Digest() != p.Digest() {
			t.Fatalf("a flip in byte %d of %d went unnoticed", i, len(data))
		}
	}
	clear(data[len(data)-64:])
	_, err := policy.Decode(data)
	wantError(t, err, "damaged: its checksum does not match")
}

type badFile struct {
	name string
	data []byte
	want string
}

func badFiles(t testing.TB) []badFile {
	changed := func(change func(f safetensors.File)) []byte {
		f := envtest.Must(safetensors.Decode(stored(t, "shared")))(t)
		change(f)
		return f.Encode()
	}
	described := func(pattern, replacement string) []byte {
		return changed(func(f safetensors.File) {
			f.Metadata["policy"] = regexp.MustCompile(pattern).ReplaceAllString(f.Metadata["policy"], replacement)
		})
	}
	return []badFile{
		{"empty", nil, "cut short"},
		{"cut short", stored(t, "flat")[:300], "cut short"},
		{"text", []byte("cluster_args: {N: 5, CPU: 40}\n"), "not a safetensors file"},
		{"PyTorch", []byte("PK\x03\x04\x00\x00\x08\x08\x00\x00archive/data.pkl"), "not a safetensors file"},
		{"another program's", changed(func(f safetensors.File) { f.Metadata["format"] = "pt" }), "not a vmsched policy"},
		{"newer", changed(func(f safetensors.File) { f.Metadata["version"] = "4" }), "use a newer vmsched"},
		{"no description", changed(func(f safetensors.File) { delete(f.Metadata, "policy") }), "damaged"},
		{"no bias", changed(func(f safetensors.File) { delete(f.Tensors, "layers.1.bias") }), "layers.1.bias"},
		{"NaN", changed(func(f safetensors.File) {
			f.Tensors["layers.1.bias"] = safetensors.Floats([]float32{float32(math.NaN())}, 1)
		}), "NaN"},
		{"huge layers", described(`("widths":\[\d+),`, `$1,4000000000,4000000000,`), "its layers"},
		{"shared with a number of PMs", described(`"flat":false`, `"flat":false,"pms":200000`), "damaged"},
		{"three nodes", described(`"nodes":2`, `"nodes":3`), "1 or 2 NUMA nodes"},
		{"unknown feature", described(`"need `, `"lifetime `), "unknown name"},
		{"circular feature", described(`"sub \d+`, `"sub 9999`), "reads something"},
		{"repeated total", described(`(total \d+)(".*)"\],"outputs"`, `$1$2","$1"],"outputs"`), "damaged"},
		{"unknown resource", described(`"need 0`, `"need 7`), "reads something"},
	}
}

func TestBadFileIsNamedWithTheCause(t *testing.T) {
	for _, bad := range badFiles(t) {
		t.Run(bad.name, func(t *testing.T) {
			_, err := policy.Load(save(t, bad.data))
			wantError(t, err, "mine.safetensors: ")
			wantError(t, errors.Unwrap(err), bad.want)
		})
	}
	if _, err := policy.Load("absent.safetensors"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "absent") {
		t.Errorf("got the error %v for an absent file", err)
	}
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 1<<30+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := policy.Load(path); err == nil || !strings.Contains(err.Error(), "limit of 1 GiB") {
		t.Errorf("got %v", err)
	}
}
