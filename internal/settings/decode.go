package settings

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// YAML's aliases can make a small file stand for a huge or an endless one.
const (
	maxDepth  = 32
	maxValues = 4 << 20
)

// Decoder reads layers and remembers where each key was set. The zero value is ready.
type Decoder struct {
	// Aliases maps other names for keys, in full and in lower case, to keys of the same section or below.
	Aliases map[string]string

	origins       []origin
	layer         Layer
	root          any
	prefix        string
	layers        int // read so far, with the current one
	depth, values int
}

type origin struct {
	key, place string
	layer      int
}

// Decode reads the layers in order into the struct that target points to. A later layer changes only
// the keys that it has, and replaces a list whole. prefix is the key of target, or "" at the top.
func (d *Decoder) Decode(target any, prefix string, layers ...Layer) error {
	d.root, d.prefix = target, prefix
	for _, d.layer = range layers {
		d.layers++
		if err := d.decode(reflect.ValueOf(target), "", prefix, d.layer.node); err != nil {
			return err
		}
	}
	return nil
}

// IsSet reports whether some layer had the key.
func (d *Decoder) IsSet(key string) bool {
	return slices.ContainsFunc(d.origins, func(o origin) bool { return o.key == key })
}

// LastLayer returns the number, from 1, of the last layer that had the key or one below it, or else 0.
func (d *Decoder) LastLayer(key string) int {
	for _, o := range slices.Backward(d.origins) {
		if o.key == key || strings.HasPrefix(o.key, key+".") {
			return o.layer
		}
	}
	return 0
}

var words = regexp.MustCompile(`[\w.\[\]]*[\w\]]`)

// Blame puts a file and line before an error about the settings under prefix: those of the last key
// set that the message names, or else of the last key set.
func (d *Decoder) Blame(prefix string, err error) error {
	if err == nil {
		return nil
	}
	named, place := words.FindAllString(err.Error(), -1), ""
	for _, o := range slices.Backward(d.origins) {
		if !strings.HasPrefix(o.key, prefix) {
			continue
		}
		if slices.ContainsFunc(named, func(word string) bool { return o.key == word || strings.HasSuffix(o.key, "."+word) }) {
			place = o.place
			break
		}
		if place == "" {
			place = o.place
		}
	}
	if place == "" {
		return err
	}
	return fmt.Errorf("%s: %w", place, err)
}

func (d *Decoder) fail(key string, node *yaml.Node, err error) error {
	if key == "" {
		return fmt.Errorf("%s: %w", d.layer.at(node), err)
	}
	return fmt.Errorf("%s: %s: %w", d.layer.at(node), key, err)
}

func (d *Decoder) decode(v reflect.Value, tag reflect.StructTag, key string, node *yaml.Node) error {
	d.depth++
	defer func() { d.depth-- }()
	if d.values++; d.depth > maxDepth || d.values > maxValues {
		return d.fail("", node, errors.New("its aliases expand to too many values"))
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if v.Kind() == reflect.Pointer {
		if isNull(node) && v.CanSet() {
			v.SetZero()
			return nil
		}
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
	if collector, is := v.Addr().Interface().(Collector); is {
		layer := d.layer
		layer.node = node
		collector.Collect(layer)
		return nil
	}
	switch v.Kind() {
	case reflect.Struct:
		return d.decodeStruct(v, key, node)
	case reflect.Map:
		return d.decodeMap(v, tag, key, node)
	case reflect.Slice:
		return d.decodeList(v, tag, key, node)
	}
	d.origins = append(d.origins, origin{key, d.layer.at(node), d.layers})
	if err := d.layer.decodeValue(v, tag, node); err != nil {
		return d.fail(key, node, err)
	}
	return nil
}

// eachKey visits the keys of a section. What it merges with << comes first, and goes to v whole.
func (d *Decoder) eachKey(v reflect.Value, key string, node *yaml.Node, visit func(name, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return d.fail(key, node, fmt.Errorf("expected lines of the form \"key: value\", not %s", describe(node)))
	}
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Tag == "!!merge" {
			if err := d.decode(v, "", key, node.Content[i+1]); err != nil {
				return err
			}
		}
	}
	seen := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		name := node.Content[i]
		if line, twice := seen[fold(name.Value)]; twice {
			return d.fail(join(key, name.Value), name, fmt.Errorf("already set on line %d", line))
		}
		if seen[fold(name.Value)] = name.Line; name.Tag != "!!merge" {
			if err := visit(name, node.Content[i+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Decoder) decodeStruct(v reflect.Value, key string, node *yaml.Node) error {
	all := fields(v)
	for _, f := range all {
		if f.tag.Get("shorthand") != "" && node.Kind == yaml.ScalarNode && !isNull(node) {
			return d.decode(f.value, f.tag, join(key, f.name), node)
		}
	}
	return d.eachKey(v, key, node, func(name, value *yaml.Node) error {
		written := name.Value
		if other, is := d.Aliases[fold(join(key, written))]; is {
			written = other
		}
		first, rest, dotted := strings.Cut(written, ".")
		at := slices.IndexFunc(all, func(f field) bool { return fold(f.name) == fold(first) })
		if at < 0 {
			return d.fail(key, name, d.unknown(key, first, all))
		}
		if dotted {
			value = section(scalar(rest, name.Line), value)
		}
		return d.decode(all[at].value, all[at].tag, join(key, all[at].name), value)
	})
}

// unknown offers the keys of the same name in other sections, or else the nearest in this one.
func (d *Decoder) unknown(key, name string, siblings []field) error {
	var elsewhere []string
	for _, k := range Describe(d.root) {
		if strings.HasSuffix("."+fold(k.Name), "."+fold(name)) && !strings.Contains(k.Name, "[]") {
			elsewhere = append(elsewhere, join(d.prefix, k.Name))
		}
	}
	if len(elsewhere) > 0 {
		return fmt.Errorf("unknown key %q; did you mean %s?", name, strings.Join(elsewhere, " or "))
	}
	var known, aliases []string
	for _, f := range siblings {
		known = append(known, f.name)
	}
	for alias := range d.Aliases {
		if key == "" && !strings.Contains(alias, ".") {
			aliases = append(aliases, alias)
		}
	}
	if slices.Sort(aliases); nearest(name, known) == "" && nearest(name, aliases) != "" {
		known = aliases
	}
	return Unknown("key", name, known)
}

func (d *Decoder) decodeMap(v reflect.Value, tag reflect.StructTag, key string, node *yaml.Node) error {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	return d.eachKey(v, key, node, func(name, value *yaml.Node) error {
		index, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if err := d.layer.decodeValue(index, "", name); err != nil {
			return d.fail(key, name, err)
		}
		if old := v.MapIndex(index); old.IsValid() {
			element.Set(old)
		}
		d.origins = append(d.origins, origin{join(key, name.Value), d.layer.at(name), d.layers})
		err := d.decode(element, tag, join(key, name.Value), value)
		v.SetMapIndex(index, element)
		return err
	})
}

// decodeList takes a single value as a list of one.
func (d *Decoder) decodeList(v reflect.Value, tag reflect.StructTag, key string, node *yaml.Node) error {
	d.origins = append(d.origins, origin{key, d.layer.at(node), d.layers})
	items := node.Content
	if node.Kind != yaml.SequenceNode && !isNull(node) {
		items = []*yaml.Node{node}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.decode(v.Index(i), tag, fmt.Sprintf("%s[%d]", key, i), item); err != nil {
			return err
		}
	}
	return nil
}

func join(section, key string) string {
	if section == "" {
		return key
	}
	return section + "." + key
}
