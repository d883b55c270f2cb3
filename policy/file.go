package policy

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/safetensors"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
)

const (
	formatName     = "vmsched-policy"
	formatVersion  = 1
	descriptionKey = "policy"
	maxFileSize    = 1 << 30
)

// description is the JSON under descriptionKey in the metadata.
type description struct {
	Info
	Features features.Spec  `json:"features"`
	Graph    features.Graph `json:"graph"`
	Widths   []int          `json:"widths"`
}

func tensorNames(layer int) (weights, bias string) {
	return fmt.Sprintf("layers.%d.weight", layer), fmt.Sprintf("layers.%d.bias", layer)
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
	widths := p.Network.Widths
	text, _ := json.Marshal(description{p.Info, p.Layout.Spec, *p.Layout.Graph, widths}) // it holds nothing that can fail
	file := safetensors.File{
		Metadata: map[string]string{"format": formatName, "version": strconv.Itoa(formatVersion), descriptionKey: string(text)},
		Tensors:  map[string]safetensors.Tensor{},
	}
	for i := range len(widths) - 1 {
		weights, bias := p.Network.Layer(i)
		weightsName, biasName := tensorNames(i)
		file.Tensors[weightsName] = safetensors.Floats(weights, widths[i+1], widths[i])
		file.Tensors[biasName] = safetensors.Floats(bias, widths[i+1])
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
	if version := file.Metadata["version"]; version != strconv.Itoa(formatVersion) {
		return nil, fmt.Errorf("the policy has format version %q and this vmsched reads version %d: use a newer vmsched", version, formatVersion)
	}
	p, err := decodeVersion1(file, len(data))
	if err != nil {
		return nil, fmt.Errorf("the policy is damaged: %w", err)
	}
	return p, nil
}

func decodeVersion1(file safetensors.File, fileSize int) (*Policy, error) {
	if file.Sealed() { // the checksum is optional in this version
		if err := file.Verify(descriptionKey); err != nil {
			return nil, err
		}
	}
	var d description
	if err := json.Unmarshal([]byte(file.Metadata[descriptionKey]), &d); err != nil {
		return nil, err
	}
	layout, err := features.Compile(d.Features, &d.Graph)
	if err != nil {
		return nil, err
	}
	widths := d.Widths
	if len(widths) < 2 || widths[0] != layout.Inputs || widths[len(widths)-1] != layout.Outputs ||
		slices.Min(widths) < 1 || slices.Max(widths) > fileSize || mlp.Size(widths) > fileSize {
		return nil, errors.New("its layers do not match its features or its size")
	}
	network := &mlp.Network{Widths: widths, Params: make([]float32, mlp.Size(widths))}
	for i := range len(widths) - 1 {
		weights, bias := network.Layer(i)
		weightsName, biasName := tensorNames(i)
		if err := errors.Join(
			file.Tensors[weightsName].CopyFloats(weights, widths[i+1], widths[i]),
			file.Tensors[biasName].CopyFloats(bias, widths[i+1]),
		); err != nil {
			return nil, fmt.Errorf("layer %d: %w", i, err)
		}
	}
	if !finite.All(network.Params) {
		return nil, errors.New("a weight is NaN or infinite")
	}
	p := New(layout, network)
	p.Info = d.Info
	return p, nil
}
