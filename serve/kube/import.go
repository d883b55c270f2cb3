package kube

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	v1 "k8s.io/api/core/v1"

	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/serve/inventory"
)

// decodeBatch is how many objects are decoded at once, on all cores.
const decodeBatch = 1024

// Export is the nodes and pods in the output of `kubectl get nodes,pods -A -o json`. The zero value is empty.
type Export struct {
	nodes  map[string]Node
	pods   map[string]*Pod
	latest time.Time // of all that the objects mention as past
}

// Read adds the objects of one or more lists. An object that was read before is replaced.
func (e *Export) Read(source io.Reader) error {
	if e.nodes == nil {
		e.nodes, e.pods = map[string]Node{}, map[string]*Pod{}
	}
	decoder := json.NewDecoder(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	for first := true; ; first = false {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && !first {
			return nil
		}
		if token != json.Delim('{') {
			return errors.New("this is not the output of kubectl get nodes,pods -A -o json")
		}
		if err := e.readList(decoder); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("the file is cut short")
		} else if err != nil {
			return fmt.Errorf("near byte %d: %w", decoder.InputOffset(), err)
		}
	}
}

// readList reads the rest of a list, without holding all of it in memory.
func (e *Export) readList(decoder *json.Decoder) error {
	var kind string
	for {
		key, err := decoder.Token()
		switch {
		case err != nil || key == json.Delim('}'):
			return err
		case key == "kind":
			err = decoder.Decode(&kind)
		case key == "items":
			err = e.readItems(decoder, strings.TrimSuffix(kind, "List"))
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
}

// readItems reads an array of objects, which are of the given kind unless they name their own.
func (e *Export) readItems(decoder *json.Decoder, kind string) error {
	if token, err := decoder.Token(); token != json.Delim('[') {
		return cmp.Or(err, errors.New("items is not an array"))
	}
	var batch []json.RawMessage
	for decoder.More() {
		var item json.RawMessage
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		batch = append(batch, item)
		if len(batch) == decodeBatch || !decoder.More() {
			if err := e.add(batch, kind); err != nil {
				return err
			}
			batch = nil
		}
	}
	_, err := decoder.Token()
	return err
}

func (e *Export) add(items []json.RawMessage, kind string) error {
	objects, failures := make([]any, len(items)), make([]error, len(items))
	parallel.For(len(items), func(i int) {
		switch cmp.Or(gjson.GetBytes(items[i], "kind").Str, kind) {
		case "Node":
			objects[i] = new(v1.Node)
		case "Pod":
			objects[i] = new(v1.Pod)
		default:
			return
		}
		failures[i] = json.Unmarshal(items[i], objects[i])
	})
	for i, object := range objects {
		if failures[i] != nil {
			return fmt.Errorf("%q: %w", gjson.GetBytes(items[i], "metadata.name").Str, failures[i])
		}
		switch object := object.(type) {
		case *v1.Node:
			e.nodes[object.Name] = NewNode(object)
			for _, condition := range object.Status.Conditions {
				e.latest = later(e.latest, condition.LastHeartbeatTime.Time)
			}
		case *v1.Pod:
			pod := NewPod(object)
			e.pods[pod.UID] = &pod
		}
	}
	return nil
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Import returns the cluster, and the trace of the pods that it still lists.
func (e *Export) Import() (*inventory.Import, error) {
	if len(e.nodes) == 0 {
		return nil, errors.New("the export lists no nodes; make it with kubectl get nodes,pods -A -o json")
	}
	pods := slices.SortedFunc(maps.Values(e.pods), func(a, b *Pod) int { return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.UID, b.UID)) })
	result, found := &inventory.Import{}, newSurvey()
	waiting := 0
	for _, p := range pods {
		e.latest = later(e.latest, p.Bound)
		if p.Node == "" {
			waiting++
		}
		if p.Node == "" || p.Daemon {
			continue
		}
		found.add(p)
		result.Events = append(result.Events, inventory.Event{Time: p.Bound, VM: new(p.vm())})
		if p.Finished {
			end := later(p.Bound, p.Ended)
			e.latest = later(e.latest, end)
			result.Events = append(result.Events, inventory.Event{Time: end, VM: new(p.vm()), Deleted: true})
		}
	}
	result.Snapshot = found.snapshot(e.nodes, slices.Values(pods), e.latest)
	result.Warnings = result.Settle()
	result.Summary = found.summary(&result.Snapshot)
	if waiting > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("pods that have no node, and are left out: %d", waiting))
	}
	result.Warnings = append(result.Warnings, "an export has no deleted pods, so its trace says little about lifetimes; vmsched trace record sees them all")
	return result, nil
}
