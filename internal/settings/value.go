package settings

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

var truths = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

// decodeValue sets a field that is neither a section nor a list.
func (l Layer) decodeValue(v reflect.Value, tag reflect.StructTag, node *yaml.Node) error {
	text := node.Value
	switch {
	case v.Kind() == reflect.Interface:
		return node.Decode(v.Addr().Interface())
	case node.Kind != yaml.ScalarNode:
		return fmt.Errorf("expected one value, not %s", describe(node))
	case v.Kind() == reflect.String && isNull(node):
		return l.decodeText(v, tag, "")
	case v.Kind() == reflect.String:
		return l.decodeText(v, tag, text)
	case isNull(node) || text == "":
		return errors.New("the value is missing")
	case v.Kind() != reflect.Bool:
		return decodeNumber(v, tag, strings.TrimSpace(text))
	}
	truth, known := truths[fold(text)]
	if !known {
		return fmt.Errorf("%.40q is neither true nor false", text)
	}
	v.SetBool(truth)
	return nil
}

func (l Layer) decodeText(v reflect.Value, tag reflect.StructTag, text string) error {
	if list := tag.Get("choices"); list != "" {
		choices := strings.Split(list, ",")
		at := slices.IndexFunc(choices, func(choice string) bool { return fold(choice) == fold(text) })
		if at < 0 {
			return Unknown("value", text, choices)
		}
		text = choices[at]
	}
	if isPath := v.Type() == reflect.TypeFor[Path](); isPath || v.Type() == reflect.TypeFor[Name]() {
		path, err := l.resolve(text)
		if err != nil {
			return err
		}
		if info, err := os.Stat(path); isPath || l.confined || err == nil && !info.IsDir() || filepath.Ext(text) != "" {
			text = path
		}
	}
	v.SetString(text)
	return nil
}

// decodeNumber also takes 2e7 and 20_000_000 as whole numbers.
func decodeNumber(v reflect.Value, tag reflect.StructTag, text string) error {
	digits := strings.ReplaceAll(text, "_", "")
	x, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Errorf("%.40q is not a number like 12 or 0.5", text)
	}
	if low, high := limits(tag); x < low || x > high {
		return fmt.Errorf("%.40s is out of range; it must be %s", text, describeRange(tag))
	}
	if v.CanFloat() && !v.OverflowFloat(x) {
		v.SetFloat(x)
		return nil
	}
	if x != math.Trunc(x) {
		return fmt.Errorf("%.40s is not a whole number", text)
	}
	if strings.ContainsAny(digits, ".eE") {
		digits = strconv.FormatFloat(x, 'f', 0, 64)
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && v.CanInt() && !v.OverflowInt(n) {
		v.SetInt(n)
	} else if n, err := strconv.ParseUint(digits, 10, 64); err == nil && v.CanUint() && !v.OverflowUint(n) {
		v.SetUint(n)
	} else if x < 0 && v.CanUint() {
		return fmt.Errorf("%.40s is negative", text)
	} else {
		return fmt.Errorf("%.40s is too large", text)
	}
	return nil
}

func limits(tag reflect.StructTag) (low, high float64) {
	parse := func(text string, open int) float64 {
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			return x
		}
		return math.Inf(open)
	}
	from, to, _ := strings.Cut(tag.Get("range"), ",")
	return parse(from, -1), parse(to, 1)
}

func describeRange(tag reflect.StructTag) string {
	switch from, to, _ := strings.Cut(tag.Get("range"), ","); {
	case from != "" && to != "":
		return "from " + from + " to " + to
	case from != "":
		return "at least " + from
	case to != "":
		return "at most " + to
	}
	return strings.ReplaceAll(tag.Get("choices"), ",", " or ")
}

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a section"
	case yaml.SequenceNode:
		return "a list"
	}
	return fmt.Sprintf("%.40q", node.Value)
}
