package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/internal/settings"
)

const defaultAgent = "ppo"

// Agent names a learner and holds its settings.
type Agent struct {
	Name     string          `yaml:"name" doc:"The learner."`
	Settings agents.Settings `yaml:",inline"`
	// Notes names the settings that were meant for another learner and left out. Commands print them.
	Notes []string `yaml:"-"`

	sections []settings.Layer
}

// Collect keeps an agent section until the last layer has said which learner it is read for.
func (a *Agent) Collect(section settings.Layer) { a.sections = append(a.sections, section) }

// portable lists the keys that say what to learn, and so mean the same to every learner.
var portable = []string{"network", "extra_features", "reward"}

// resolve reads the sections. A file's settings are meant for the learner that it names, or that an
// earlier layer did. If that is not the one chosen in the end, only portable ones that differ from
// its defaults carry over. The defaults are those for a cluster of so many PMs.
func (a *Agent) resolve(algorithms []agents.Algorithm, pms int) (agents.Algorithm, error) {
	meantFor, err := a.readNames(algorithms)
	if err != nil {
		return agents.Algorithm{}, err
	}
	chosen, err := find(algorithms, a.Name)
	if err != nil {
		return chosen, err
	}
	a.Name, a.Settings = chosen.Name, chosen.Defaults()
	if sizer, is := a.Settings.(agents.Sizer); is {
		sizer.SizeFor(pms)
	}
	var d settings.Decoder
	for i, section := range a.sections {
		section = section.Only("name", func(key string) bool { return key != "name" })
		if other := meantFor[i]; other.Name != "" && other.Name != a.Name && !section.IsFlag() {
			if section, err = a.carryOver(section, other); err != nil {
				return chosen, err
			}
		}
		if err := d.Decode(a.Settings, "agent", section); err != nil {
			return chosen, err
		}
	}
	a.sections = nil
	return chosen, d.Blame("agent", a.Settings.Validate())
}

// readNames sets a.Name, and returns the learner in force at each section.
func (a *Agent) readNames(algorithms []agents.Algorithm) ([]agents.Algorithm, error) {
	var d settings.Decoder
	inForce := make([]agents.Algorithm, len(a.sections))
	for i, section := range a.sections {
		name := section.Only("name", func(key string) bool { return key == "name" })
		target := struct{ Name string }{a.Name}
		err := d.Decode(&target, "agent", name)
		if a.Name = target.Name; err == nil && d.IsSet("agent.name") {
			inForce[i], err = find(algorithms, a.Name)
			err = d.Blame("agent", err)
		}
		if err != nil {
			return nil, err
		}
	}
	return inForce, nil
}

func (a *Agent) carryOver(section settings.Layer, other agents.Algorithm) (settings.Layer, error) {
	given := other.Defaults()
	if err := new(settings.Decoder).Decode(given, "agent", section); err != nil {
		return section, err
	}
	var kept, dropped []string
	for _, change := range settings.Differences(other.Defaults(), given) {
		if slices.Contains(portable, change.Key) {
			kept = append(kept, change.Key)
		} else {
			dropped = append(dropped, change.Key)
		}
	}
	if len(dropped) > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("%s does not use the config's settings for %s: %s", a.Name, other.Name, strings.Join(dropped, ", ")))
	}
	section = section.Only("name", func(key string) bool { return slices.Contains(kept, key) })
	return section, nil
}

func find(algorithms []agents.Algorithm, name string) (agents.Algorithm, error) {
	var names []string
	for _, algorithm := range algorithms {
		names = append(names, algorithm.Name)
		if strings.EqualFold(algorithm.Name, name) {
			return algorithm, nil
		}
	}
	return agents.Algorithm{}, settings.Unknown("agent", name, names)
}
