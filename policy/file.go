package policy

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/vmsched/vmsched/internal/safetensors"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/lifetime"
)

const (
	formatName     = "vmsched-policy"
	descriptionKey = "policy"
	maxFileSize    = 1 << 30
)

// A policy is written in the lowest version that holds it.
const (
	firstVersion = "1"
	localVersion = "2" // adds local features, and always has a checksum
	fleetVersion = "3" // has a fleet's model of lifetimes by today's classes
)

// description is the JSON under descriptionKey in the metadata.
type description struct {
	Info
	Features features.Spec  `json:"features"`
	Graph    features.Graph `json:"graph"`
	Widths   []int          `json:"widths"`
	Model    string         `json:"model,omitempty"`
}

// Encode returns the policy as a safetensors file with a checksum. Equal policies give equal bytes.
func (p *Policy) Encode() []byte {
	file := p.file()
	file.Seal(descriptionKey)
	return file.Encode()
}

// Digest identifies the policy: it is the SHA-256 of its file without the checksum. Checkpoints
// store it, so a later release must give the same policy the same digest.
func (p *Policy) Digest() string { return fmt.Sprintf("%x", sha256.Sum256(p.file().Encode())) }

func (p *Policy) file() safetensors.File {
	d := description{p.Info, p.Schema.Spec, *p.Schema.Graph, p.Network.Widths, p.Network.ModelName()}
	text, _ := json.Marshal(d) // it holds nothing that can fail
	file := safetensors.File{
		Metadata: map[string]string{"format": formatName, "version": firstVersion, descriptionKey: string(text)},
		Tensors:  map[string]safetensors.Tensor{},
	}
	for _, t := range weightTensors(p.Network) {
		file.Tensors[t.name] = safetensors.Floats(t.values, t.shape...)
	}
	if local := p.Schema.Local; local != nil {
		file.Metadata["version"] = localVersion
		if local.Fleet {
			file.Metadata["version"] = fleetVersion
			local.Lifetimes.Store(file.Tensors)
		}
	}
	if p.Moves != nil {
		file.Tensors[movesTensor] = safetensors.Floats(p.Moves[:], len(p.Moves))
	}
	return file
}

// Load reads a policy file.
func Load(path string) (*Policy, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d GiB for a policy file", path, maxFileSize>>30)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Decode parses what Encode returns.
func Decode(data []byte) (*Policy, error) {
	file, err := safetensors.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("not a readable vmsched policy: %w", err)
	}
	if file.Metadata["format"] != formatName {
		return nil, errors.New("a safetensors file, but not a vmsched policy")
	}
	if version := file.Metadata["version"]; !slices.Contains([]string{firstVersion, localVersion, fleetVersion}, version) {
		return nil, fmt.Errorf("the policy has format version %q and this vmsched reads up to version %s: use a newer vmsched", version, fleetVersion)
	}
	p, err := decode(file, len(data))
	if errors.Is(err, ErrUnknownNetwork) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the policy is damaged: %w", err)
	}
	return p, nil
}

func decode(file safetensors.File, fileSize int) (*Policy, error) {
	if file.Sealed() || file.Metadata["version"] != firstVersion {
		if err := file.Verify(descriptionKey); err != nil {
			return nil, err
		}
	}
	var d description
	if err := json.Unmarshal([]byte(file.Metadata[descriptionKey]), &d); err != nil {
		return nil, err
	}
	if local := d.Features.Local; local != nil && local.Fleet {
		var err error
		if local.Lifetimes, err = decodeLifetimes(file); err != nil {
			return nil, fmt.Errorf("its model of lifetimes: %w", err)
		}
	}
	schema, err := features.Compile(d.Features, &d.Graph)
	if err != nil {
		return nil, err
	}
	network, err := decodeNetwork(file, fileSize, schema, d.Model, d.Widths)
	if err != nil {
		return nil, err
	}
	p := New(schema, network)
	p.Info = d.Info
	if p.Moves, err = decodeMoves(file, schema); err != nil {
		return nil, err
	}
	return p, nil
}

func decodeLifetimes(file safetensors.File) (*lifetime.Model, error) {
	if file.Metadata["version"] == localVersion {
		if err := lifetime.UpgradeFormat2(file.Tensors); err != nil {
			return nil, err
		}
	}
	return lifetime.Restore(file.Tensors)
}
