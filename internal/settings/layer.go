// Package settings reads YAML into structs, strictly and in layers. Keys match in any letter case,
// a key with dots reaches into sections, and an error names the file, the line and the cause.
//
// Besides `yaml`, a field may have these tags:
//
//	doc:"A sentence."   what the key means
//	range:"1,100"       the least and the greatest number; either may be left out
//	choices:"a,b"       the words allowed
//	shorthand:"true"    the field that a bare value sets in place of its section
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// MaxFileSize is the size in bytes of the largest file of settings.
const MaxFileSize = 16 << 20

// Layer is some settings from one place: a file, a part of one, or a flag.
type Layer struct {
	origin   string
	dir      string // what its paths are relative to
	isFlag   bool
	confined bool // its paths must stay in dir
	node     *yaml.Node
}

// Layers is a field that keeps its settings unread, for a later [Decoder].
type Layers []Layer

// Collector is a field that takes its settings unread.
type Collector interface{ Collect(Layer) }

// Collect implements Collector.
func (l *Layers) Collect(layer Layer) { *l = append(*l, layer) }

// Path is a field that names a file. A relative path is taken from the file that gives it.
type Path string

// Name is a field that holds a file's path or a built-in name. It becomes a Path if such a file
// exists, or if it has an extension.
type Name string

// ReadFile reads the layer in a file.
func ReadFile(path string) (Layer, error) {
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	}
	if cause := new(*fs.PathError); errors.As(err, cause) {
		return Layer{}, fmt.Errorf("%s: %w", path, (*cause).Err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return Layer{}, fmt.Errorf("%s: the file is empty", path)
	}
	layer, err := Parse(path, data)
	layer.dir = filepath.Dir(path)
	return layer, err
}

var yamlPrefix = regexp.MustCompile(`^yaml:(?: line (\d+:))?`)

// Parse reads the layer in data, which errors call name. Its paths are relative to the working directory.
func Parse(name string, data []byte) (Layer, error) {
	if len(data) > MaxFileSize {
		return Layer{}, fmt.Errorf("%s: larger than the limit of %d MiB for settings", name, MaxFileSize>>20)
	}
	layer := Layer{origin: name, node: &yaml.Node{Kind: yaml.MappingNode}}
	for decoder, found := yaml.NewDecoder(bytes.NewReader(data)), false; ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return layer, nil
		case err != nil:
			return Layer{}, syntaxError(name, data, err)
		case isNull(document.Content[0]):
		case found:
			return Layer{}, fmt.Errorf("%s:%d: a second YAML document; keep one in a file", name, document.Line)
		default:
			layer.node, found = document.Content[0], true
		}
	}
}

// syntaxError names the file, and the causes that cannot be seen in an editor.
func syntaxError(name string, data []byte, err error) error {
	message := name + yamlPrefix.ReplaceAllString(err.Error(), ":$1")
	switch {
	case bytes.Contains(data, []byte("\n\t")):
		message += "; indent with spaces, not tabs"
	case bytes.ContainsRune(data, '\u00a0'):
		message += "; the file has a no-break space, which YAML does not take for a space"
	}
	return errors.New(message)
}

// Set returns the layer of a -set flag: KEY=VALUE, with a list or a section written as in YAML.
func Set(assignment string) (Layer, error) {
	key, value, found := strings.Cut(assignment, "=")
	if !found {
		return Layer{}, fmt.Errorf("-set %s: write KEY=VALUE, such as cluster_args.N=20", assignment)
	}
	layer := Flag("-set", key, value)
	if value = strings.TrimSpace(value); strings.IndexAny(value, `[{"'`) == 0 {
		parsed, err := Parse("-set "+key, []byte(value))
		if err != nil {
			return Layer{}, err
		}
		layer.node.Content[1] = parsed.node
	}
	return layer, nil
}

// Flag returns the layer of a flag that sets one key to a plain value.
func Flag(flag, key, value string) Layer {
	return Layer{origin: flag, isFlag: true, node: section(scalar(key, 0), scalar(value, 0))}
}

// IsFlag reports whether the layer comes from the command line.
func (l Layer) IsFlag() bool { return l.isFlag }

// Only returns the layer with just the keys, given in lower case, for which keep is true.
// A bare value counts as the key called shorthand.
func (l Layer) Only(shorthand string, keep func(key string) bool) Layer {
	node := l.node
	if node.Kind == yaml.ScalarNode && !isNull(node) {
		node = section(scalar(shorthand, node.Line), node)
	}
	if node.Kind != yaml.MappingNode {
		return l
	}
	l.node = &yaml.Node{Kind: yaml.MappingNode, Line: node.Line}
	for i := 0; i < len(node.Content); i += 2 {
		if keep(fold(node.Content[i].Value)) {
			l.node.Content = append(l.node.Content, node.Content[i:i+2]...)
		}
	}
	return l
}

func (l Layer) at(node *yaml.Node) string {
	if l.isFlag {
		return l.origin
	}
	return fmt.Sprintf("%s:%d", l.origin, max(node.Line, 1))
}

func (l Layer) resolve(path string) (string, error) {
	if l.confined && path != "" && !filepath.IsLocal(path) {
		return "", fmt.Errorf("%q is outside the directory that these settings may read", path)
	}
	if path == "" || filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Abs(filepath.Join(l.dir, path))
}

func scalar(value string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Line: line}
}

func section(key, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}, Line: key.Line}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
