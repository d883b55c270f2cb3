package settings

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// Value returns a layer that holds one plain value, for [Layer.Under]. Errors call it origin.
func Value(origin, value string) Layer {
	return Layer{origin: origin, isFlag: true, node: scalar(value, 0)}
}

// Has reports whether the layer sets key, written in just that way but for letter case.
func (l Layer) Has(key string) bool {
	node := l.Only("", func(own string) bool { return own == fold(key) }).node
	return node.Kind == yaml.MappingNode && len(node.Content) > 0
}

// Under returns the layer that sets key to what l holds.
func (l Layer) Under(key string) Layer {
	l.node = section(scalar(key, l.node.Line), l.node)
	return l
}

// Within returns the layer with its paths taken from dir, and refused if they leave it. Each of its
// Names is such a path too. It is for settings that come from another machine.
func (l Layer) Within(dir string) Layer {
	l.dir, l.confined = dir, true
	return l
}

// String returns what the layer holds on one line, for people.
func (l Layer) String() string { return inline(l.node) }

func inline(node *yaml.Node) string {
	var parts []string
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			parts[i/2] += ": " + inline(child)
		} else {
			parts = append(parts, inline(child))
		}
	}
	switch node.Kind {
	case yaml.MappingNode:
		return "{" + strings.Join(parts, ", ") + "}"
	case yaml.SequenceNode:
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.AliasNode:
		return "*" + node.Value
	}
	return node.Value
}
