package onnx

import (
	"encoding/json"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/lifetime"
)

// localInput is an input of the model of a policy with local features: the raw inputs of one kind.
// It has an axis of choices unless it is of the request, and then one more if the kind has several.
type localInput struct {
	kind      features.Kind
	ofRequest bool
	positions []int // in the Encoder's record
	nodes     []features.Node
}

func localInputs(schema *features.Schema) (inputs []*localInput) {
	ofChoice, ofRequest := schema.LocalInputs()
	for list, nodes := range [][]features.Node{ofChoice, ofRequest} {
		for position, n := range nodes {
			if n.Kind == features.LeftoverChange { // the model holds the tables
				continue
			}
			at := slices.IndexFunc(inputs, func(in *localInput) bool { return in.kind == n.Kind })
			if at < 0 {
				at, inputs = len(inputs), append(inputs, &localInput{kind: n.Kind, ofRequest: list == 1})
			}
			inputs[at].positions = append(inputs[at].positions, position)
			inputs[at].nodes = append(inputs[at].nodes, n)
		}
	}
	return inputs
}

func (in *localInput) shape(choices dimension) (shape []dimension) {
	if !in.ofRequest {
		shape = append(shape, choices)
	}
	if len(in.nodes) > 1 {
		shape = append(shape, dimension{size: len(in.nodes)})
	}
	return shape
}

// encodeLocal returns a model that scores the choices which its caller has found legal.
func (m *model) encodeLocal(metadata ...[2]string) ([]byte, error) {
	choices, raw := dimension{name: "choices"}, map[features.Node]value{}
	for _, in := range localInputs(m.Schema) {
		given := m.input(in.kind.String(), "See docs/fleet-learning.md.", doubleType, in.shape(choices)...)
		rows := m.reshape(m.cast(given, floatType), -1, len(in.nodes))
		for i, n := range in.nodes {
			raw[n] = m.gather(rows, 1, m.ints(i))
		}
	}
	for slot, table := range m.Schema.Local.Leftovers {
		raw[features.Node{Kind: features.LeftoverChange, Slot: slot}] = m.leftoverChange(table, raw)
	}
	shape := m.op("Shape", raw[features.Node{Kind: features.OwnFree}])
	outputs, err := m.evaluate(columns{shape, func(n features.Node, _ []value) value { return raw[n] }})
	if err != nil {
		return nil, err
	}
	scores := m.reshape(outputs, -1)
	m.output("scores", "Higher is better.", scores, floatType, choices)
	m.output("choice", "The first of the choices with the highest score.", m.argMax(scores, 0), int64Type)
	return m.encode(append(metadata, localMetadata(m.Schema.Local)...)...), nil
}

// leftoverChange looks a card up in a table, before and after the placement.
func (m *model) leftoverChange(table []float32, raw map[features.Node]value) value {
	exact := func(n features.Node) value { return m.quantity(m.cast(raw[n], doubleType)) }
	nodes := m.op("Add", m.cast(raw[features.Node{Kind: features.Split}], doubleType), m.double(1))
	taken := m.op("Mul", exact(features.Node{Kind: features.Need, Resource: trace.GPU}), nodes)
	lookUp := func(free value) value {
		steps := m.op("Floor", m.op("Div", free, m.double(float64(trace.Unit/features.CardSteps))))
		steps = m.op("Min", m.op("Max", steps, m.double(0)), m.double(features.CardSteps))
		return m.gather(m.constant(floatType, table, len(table)), 0, m.cast(steps, int64Type))
	}
	free := exact(features.Node{Kind: features.CardFree})
	return m.op("Sub", lookUp(m.op("Sub", free, taken)), lookUp(free))
}

// localMetadata returns what a caller without the estimator needs to work the inputs out.
func localMetadata(l *features.Local) (metadata [][2]string) {
	add := func(key string, content any) {
		text, _ := json.Marshal(content) // it holds nothing that can fail
		metadata = append(metadata, [2]string{key, string(text)})
	}
	if len(l.Wanted) > 0 {
		add("wanted", l.Wanted)
	}
	if l.Fleet {
		const hour = 3600 * trace.Second
		var table [][]float64
		for age := trace.Time(0); age < 1000*hour; age = max(2*age, hour/4) {
			row := []float64{float64(age) / float64(hour)}
			for _, ahead := range lifetime.Ahead() {
				row = append(row, l.Lifetimes.Survival(lifetime.Unseen, age, ahead))
			}
			table = append(table, row)
		}
		add("life_table", table)
	}
	return metadata
}

// Tensor is an input of a model.
type Tensor struct {
	Shape []int
	Data  []float64 // row by row
}

// LocalInputs returns the inputs with which the model of a policy with local features decides as the
// policy does, and the action, or what env.OnCard makes of it, that each of their choices stands for.
func LocalInputs(p *policy.Policy, o *env.Observation) (inputs map[string]Tensor, choices []int32) {
	encoder := p.Schema.NewEncoder()
	choices = encoder.Encode([]*env.Observation{o}).Actions
	ofChoices, ofRequest := encoder.RawInputs()
	inputs = map[string]Tensor{}
	for _, in := range localInputs(p.Schema) {
		var t Tensor
		for _, d := range in.shape(dimension{size: len(choices)}) {
			t.Shape = append(t.Shape, d.size)
		}
		records, count := ofChoices, len(choices)
		if in.ofRequest {
			records, count = ofRequest, 1
		}
		for i := range count {
			for _, position := range in.positions {
				t.Data = append(t.Data, float64(records[i*len(records)/count+position]))
			}
		}
		inputs[in.kind.String()] = t
	}
	return inputs, choices
}
