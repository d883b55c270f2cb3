package settings

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// field is a key of a struct.
type field struct {
	name     string
	optional bool
	tag      reflect.StructTag
	value    reflect.Value
}

// fields returns the keys of a struct, with those of its embedded and inline fields.
func fields(v reflect.Value) (all []field) {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() {
		return nil
	}
	for f, value := range v.Fields() {
		switch name, options, _ := strings.Cut(f.Tag.Get("yaml"), ","); {
		case name == "-":
		case f.Anonymous && name == "" || options == "inline":
			all = append(all, fields(value)...)
		case f.IsExported():
			all = append(all, field{cmp.Or(name, strings.ToLower(f.Name)), options == "omitempty", f.Tag, value})
		}
	}
	return all
}

// Key describes one setting.
type Key struct {
	Name    string // with dots; "[]" stands for each item of a list
	Value   string // as YAML on one line; empty for the keys of a list's items
	Doc     string
	Allowed string // its range or its choices, in words
}

// Describe lists the settings in a struct, in order.
func Describe(settings any) []Key { return appendKeys(nil, "", reflect.ValueOf(settings), true) }

func appendKeys(keys []Key, prefix string, v reflect.Value, present bool) []Key {
	for _, f := range fields(v) {
		key := Key{Name: join(prefix, f.name), Doc: f.tag.Get("doc"), Allowed: describeRange(f.tag)}
		if reflect.Indirect(f.value).Kind() == reflect.Struct {
			keys = appendKeys(keys, key.Name, f.value, present)
			continue
		}
		if present {
			node := encode(f.value)
			node.Style |= yaml.FlowStyle
			key.Value = strings.TrimSpace(string(marshal(node)))
		}
		keys = append(keys, key)
		t := f.value.Type()
		if t.Kind() == reflect.Slice {
			t, key.Name = t.Elem(), key.Name+"[]"
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() == reflect.Struct {
			keys = appendKeys(keys, key.Name, reflect.New(t), false)
		}
	}
	return keys
}

// Files returns each [Path] and [Name] that is set in the struct that settings points to.
func Files(settings any) []*string { return appendFiles(nil, reflect.ValueOf(settings)) }

func appendFiles(files []*string, v reflect.Value) []*string {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		for _, f := range fields(v) {
			files = appendFiles(files, f.value)
		}
	case reflect.Slice:
		for _, item := range v.Seq2() {
			files = appendFiles(files, item)
		}
	case reflect.String:
		if v.Len() > 0 && (v.Type() == reflect.TypeFor[Path]() || v.Type() == reflect.TypeFor[Name]()) {
			files = append(files, v.Addr().Convert(reflect.TypeFor[*string]()).Interface().(*string))
		}
	}
	return files
}

// Change is a key with two values.
type Change struct{ Key, Before, After string }

func (c Change) String() string {
	return fmt.Sprintf("%s was %.60s and is now %.60s", c.Key, c.Before, c.After)
}

// Differences returns the keys that two structs both have, with different values.
func Differences(before, after any) (changes []Change) {
	old := Describe(before)
	for _, key := range Describe(after) {
		at := slices.IndexFunc(old, func(k Key) bool { return k.Name == key.Name })
		if at >= 0 && old[at].Value != key.Value {
			changes = append(changes, Change{key.Name, old[at].Value, key.Value})
		}
	}
	return changes
}

// Encode returns the YAML that a Decoder reads back into an equal struct.
func Encode(settings any) []byte { return marshal(encode(reflect.ValueOf(settings))) }

func encode(v reflect.Value) *yaml.Node {
	node := new(yaml.Node)
	switch reflect.Indirect(v).Kind() {
	case reflect.Struct:
		node.Kind = yaml.MappingNode
		for _, f := range fields(v) {
			if empty := f.value.IsZero() || f.value.Kind() == reflect.Slice && f.value.Len() == 0; !f.optional || !empty {
				node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: f.name}, encode(f.value))
			}
		}
	case reflect.Slice:
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		for _, item := range reflect.Indirect(v).Seq2() {
			child := encode(item)
			node.Content = append(node.Content, child)
			if child.Kind != yaml.ScalarNode {
				node.Style, child.Style = 0, yaml.FlowStyle
			}
		}
	default:
		if err := node.Encode(v.Interface()); err != nil {
			panic(err) // the struct has a field that cannot be a setting
		}
	}
	return node
}

func marshal(node *yaml.Node) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(node); err != nil {
		panic(err) // encode makes only valid nodes
	}
	return out.Bytes()
}
