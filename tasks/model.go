package tasks

import (
	"errors"
	"fmt"
)

// The limits on a Model.
const (
	MaxMachines = 1_000_000 // hosts, and also VMs
	MaxTasks    = 50_000_000
	maxAmount   = 1e9  // of MIPS, cores, MB or Mbit/s
	maxSpan     = 1e15 // of million instructions or seconds
)

// Model is all that a simulation needs.
type Model struct {
	Hosts   []Machine
	VMs     []Machine
	Tasks   []Task
	Broker  Broker
	Sharing Sharing
	Prices  Prices
}

// Machine is a host or a VM. A host without bandwidth or storage has no limit on it.
type Machine struct {
	Name      string  // if empty, it goes by its number
	MIPS      float64 // of one core
	Cores     int
	Mem       float64 // MB
	Bandwidth float64 // Mbit/s
	Storage   float64 // MB: a host's disk, or a VM's image
	Ready     float64 // the second from which a VM runs tasks
}

// Task is a piece of work, a "cloudlet".
type Task struct {
	Name    string  // if empty, it goes by its number
	Length  float64 // million instructions on each of its cores
	Cores   int
	Arrival float64 // seconds
}

// Broker is the order in which tasks are dealt out, and in which waiting tasks start.
type Broker string

// The brokers. Ties go to the earlier arrival, then to the lower number.
const (
	FirstCome     Broker = "fcfs"
	ShortestFirst Broker = "sjf"
)

// Sharing is the way that a VM divides its cores among its tasks.
type Sharing string

// The ways of sharing.
const (
	SpaceShared Sharing = "space" // a task has its cores to itself, and waits until they are free
	TimeShared  Sharing = "time"  // all tasks run at once, and slow each other down
)

// Prices says what a simulation costs. A VM pays once, if it finds a host.
type Prices struct {
	CPU       float64 `yaml:"cpu"`       // for each core of a task and second that it runs
	Mem       float64 `yaml:"mem"`       // for each MB of a VM
	Bandwidth float64 `yaml:"bandwidth"` // for each Mbit/s of a VM
	Storage   float64 `yaml:"storage"`   // for each MB of a VM's image
}

// Validate reports the first reason why the model cannot be simulated.
func (m *Model) Validate() error {
	p := m.Prices
	switch {
	case m.Broker != FirstCome && m.Broker != ShortestFirst:
		return fmt.Errorf("broker is %q; it must be %s or %s", m.Broker, FirstCome, ShortestFirst)
	case m.Sharing != SpaceShared && m.Sharing != TimeShared:
		return fmt.Errorf("sharing is %q; it must be %s or %s", m.Sharing, SpaceShared, TimeShared)
	case !within(p.CPU, 0, maxAmount) || !within(p.Mem, 0, maxAmount) || !within(p.Bandwidth, 0, maxAmount) || !within(p.Storage, 0, maxAmount):
		return fmt.Errorf("prices must lie between 0 and %g", maxAmount)
	}
	if err := validateAll("host", m.Hosts, MaxMachines, (*Machine).validateHost); err != nil {
		return err
	}
	if err := validateAll("VM", m.VMs, MaxMachines, (*Machine).validate); err != nil {
		return err
	}
	return validateAll("task", m.Tasks, MaxTasks, (*Task).validate)
}

func validateAll[T any](kind string, items []T, limit int, validate func(*T) error) error {
	if len(items) == 0 || len(items) > limit {
		return fmt.Errorf("there are %d %ss; a simulation needs from 1 to %d", len(items), kind, limit)
	}
	for i := range items {
		if err := validate(&items[i]); err != nil {
			return fmt.Errorf("%s %d: %w", kind, i, err)
		}
	}
	return nil
}

func (m *Machine) validateHost() error {
	if m.Mem < 1 {
		return errors.New("a host needs at least 1 MB of mem")
	}
	return m.validate()
}

func (m *Machine) validate() error {
	return firstOutOfRange(
		field{"mips", m.MIPS, 1, maxAmount}, field{"cores", float64(m.Cores), 1, maxAmount},
		field{"mips times cores", m.MIPS * float64(m.Cores), 1, maxAmount},
		field{"mem", m.Mem, 0, maxAmount}, field{"bandwidth", m.Bandwidth, 0, maxAmount},
		field{"storage", m.Storage, 0, maxAmount}, field{"ready", m.Ready, 0, maxSpan})
}

func (t *Task) validate() error {
	return firstOutOfRange(field{"length", t.Length, 0, maxSpan}, field{"cores", float64(t.Cores), 1, maxAmount}, field{"arrival", t.Arrival, 0, maxSpan})
}

type field struct {
	name               string
	value, least, most float64
}

func firstOutOfRange(fields ...field) error {
	for _, f := range fields {
		if !within(f.value, f.least, f.most) {
			return fmt.Errorf("%s is %g; it must lie between %g and %g", f.name, f.value, f.least, f.most)
		}
	}
	return nil
}

// within is false for NaN.
func within(x, least, most float64) bool { return x >= least && x <= most }
