package mlp

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/vmsched/vmsched/internal/kernel"
)

// A Model is a kind of network other than the fully connected one. It gives one score to each column
// of features, and may look at the other columns of the same decision to do so. It holds no parameters
// itself, is safe for concurrent use, and can be compared with ==.
//
// widths is the number of features, the hidden widths of the config, and then 1.
type Model interface {
	// Name is the value of agent.network that selects the model. A policy file stores it.
	Name() string
	// Size returns the number of parameters, or the reason why the model cannot have these widths.
	Size(widths []int) (int, error)
	// Init sets the parameters of a new network.
	Init(n *Network, rng *rand.Rand)
	// Standardize does what [Network.Standardize] says.
	Standardize(n *Network, means, deviations []float64)
	// NewPass returns the working memory of one goroutine.
	NewPass(widths []int) Pass
}

// A Pass runs a Model forward, and then at most once backward.
type Pass interface {
	// Forward resizes dst to one row of scores for the columns of x. Decision d owns the columns from
	// offsets[d] up to offsets[d+1]. The caller leaves the arguments as they are until Backward.
	Forward(dst *kernel.Matrix, params []float32, x *kernel.Matrix, offsets []int32)
	// Backward sets dst to a loss's gradient with respect to the parameters, given that with respect to
	// the scores. Unless inputGradient is nil it has the shape of x, and gets the gradient for x.
	Backward(dst []float32, inputGradient, outputGradient *kernel.Matrix)
}

var models = map[string]Model{}

// Register makes a model known by its name, to configs and to the reader of policy files. Call it at
// the start of main. It panics if the name is taken.
func Register(m Model) {
	if name := m.Name(); models[name] != nil || name == "" || name == "shared" || name == "flat" {
		panic(fmt.Sprintf("mlp: the network name %q is taken", name))
	}
	models[m.Name()] = m
}

// Lookup returns the registered model of a name, or nil.
func Lookup(name string) Model { return models[name] }

// ModelNames returns the names of the registered models, in order.
func ModelNames() []string { return slices.Sorted(maps.Keys(models)) }

// passOf returns the pass for a network that has a Model.
func (s *Scratch) passOf(n *Network, offsets []int32) Pass {
	if len(offsets) == 0 {
		panic("mlp: the network " + n.Model.Name() + " must be told which columns make a decision")
	}
	if s.passFor.Model != n.Model || !slices.Equal(s.passFor.Widths, n.Widths) {
		s.pass, s.passFor = n.Model.NewPass(n.Widths), Network{Widths: n.Widths, Model: n.Model}
	}
	return s.pass
}
