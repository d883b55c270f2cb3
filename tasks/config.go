package tasks

import (
	"cmp"
	"fmt"

	"github.com/vmsched/vmsched/internal/settings"
)

// config is a Model as a YAML file gives it.
type config struct {
	Hosts   []hostItem    `yaml:"hosts"`
	VMs     []vmItem      `yaml:"vms"`
	Tasks   []taskItem    `yaml:"tasks"`
	Policy  settings.Name `yaml:"policy"` // a heuristic, a run directory or a policy file
	Broker  Broker        `yaml:"broker" choices:"fcfs,sjf"`
	Sharing Sharing       `yaml:"sharing" choices:"space,time"`
	Prices  Prices        `yaml:"prices"`
}

// Item is what the entries of a config's lists share. An entry with a file stands for each of the
// file's rows, and its other keys fill the cells that a row lacks.
type Item struct {
	File  settings.Path `yaml:"file" shorthand:"true"`
	Name  string        `yaml:"name"`
	Count int           `yaml:"count" range:"1,"`
	Cores int           `yaml:"cores" range:"1,"`
}

type hostItem struct {
	Item
	MIPS      float64 `yaml:"mips"`
	Mem       float64 `yaml:"mem"`
	Bandwidth float64 `yaml:"bandwidth"`
	Storage   float64 `yaml:"storage"`
}

type vmItem struct {
	Item
	MIPS      float64 `yaml:"mips"`
	Mem       float64 `yaml:"mem"`
	Bandwidth float64 `yaml:"bandwidth"`
	Image     float64 `yaml:"image"`
	Ready     float64 `yaml:"ready"`
}

type taskItem struct {
	Item
	Length  *float64 `yaml:"length"`
	Arrival float64  `yaml:"arrival"`
}

// Setup is what a config describes.
type Setup struct {
	Model
	Policy string   // the name of the placement policy
	Files  []string // the CSV files that were read
	Notes  []string // about the columns that were ignored; commands print them
}

// Load reads layers of settings, later ones winning, and the CSV files that they name.
func Load(layers ...settings.Layer) (s *Setup, err error) {
	c := config{Policy: "first-fit", Broker: FirstCome, Sharing: SpaceShared}
	var decoder settings.Decoder
	if err := decoder.Decode(&c, "", layers...); err != nil {
		return nil, err
	}
	s = &Setup{Broker: c.Broker, Sharing: c.Sharing, Prices: c.Prices, Policy: string(c.Policy)}
	if s.Hosts, err = expand(s, &decoder, "hosts", c.Hosts, hostItem.form, MaxMachines); err != nil {
		return nil, err
	}
	if s.VMs, err = expand(s, &decoder, "vms", c.VMs, vmItem.form, MaxMachines); err != nil {
		return nil, err
	}
	if s.Tasks, err = expand(s, &decoder, "tasks", c.Tasks, taskItem.form, MaxTasks); err != nil {
		return nil, err
	}
	return s, nil
}

// expand turns the entries of the list at key into hosts, VMs or tasks.
func expand[T, E any](s *Setup, decoder *settings.Decoder, key string, entries []E, formOf func(E) form[T], limit int) (all []T, err error) {
	for i, entry := range entries {
		f := formOf(entry)
		f.Count, f.Cores, f.limit = cmp.Or(f.Count, 1), cmp.Or(f.Cores, 1), limit
		if f.File != "" {
			s.Files = append(s.Files, string(f.File))
			if all, err = f.appendRows(all); err != nil {
				return nil, err
			}
			if len(f.unread) > 0 {
				s.Notes = append(s.Notes, fmt.Sprintf("%s: ignored the columns %.40q", f.File, f.unread))
			}
		} else if all, err = f.append(all); err != nil {
			at := fmt.Sprintf("%s[%d]", key, i)
			return nil, decoder.Blame(at, fmt.Errorf("%s: %w", at, err))
		}
	}
	if len(all) == 0 {
		return nil, decoder.Blame(key, fmt.Errorf("there are no %s; list them under that key, or name a CSV file there", key))
	}
	return all, nil
}

func (h hostItem) form() form[Machine] {
	return form[Machine]{
		Item: h.Item, nameColumn: "name|host|host_id|id",
		numbers: []number{
			{"mips", &h.MIPS, h.MIPS == 0}, {memNames, &h.Mem, h.Mem == 0},
			{bandwidthNames, &h.Bandwidth, false}, {"storage|storage_mb|disk", &h.Storage, false},
		},
		build: func(name string, cores int) (Machine, error) {
			m := Machine{name, h.MIPS, cores, h.Mem, h.Bandwidth, h.Storage, 0}
			return m, m.validateHost()
		},
	}
}

func (v vmItem) form() form[Machine] {
	return form[Machine]{
		Item: v.Item, nameColumn: "name|vm|vm_id|id",
		numbers: []number{
			{"mips", &v.MIPS, v.MIPS == 0}, {memNames, &v.Mem, false}, {bandwidthNames, &v.Bandwidth, false},
			{"image|image_mb|image_size|size", &v.Image, false}, {"ready|ready_s", &v.Ready, false},
		},
		build: func(name string, cores int) (Machine, error) {
			m := Machine{name, v.MIPS, cores, v.Mem, v.Bandwidth, v.Image, v.Ready}
			return m, m.validate()
		},
	}
}

func (t taskItem) form() form[Task] {
	var length float64
	if t.Length != nil {
		length = *t.Length
	}
	return form[Task]{
		Item: t.Item, nameColumn: "name|task|task_id|cloudlet|cloudlet_id|id",
		numbers: []number{{"length|length_mi|mi", &length, t.Length == nil}, {"arrival|arrival_s|arrival_time|submit_time|at", &t.Arrival, false}},
		build: func(name string, cores int) (Task, error) {
			task := Task{name, length, cores, t.Arrival}
			return task, task.validate()
		},
	}
}

const (
	memNames       = "mem|mem_mb|memory|memory_mb|ram|ram_mb"
	bandwidthNames = "bandwidth|bw"
)
