package features

// A Feature is an input of your own for a network that is shared by the PMs. It returns its value for one
// candidate action, as an expression. A policy file stores the expression, so any vmsched can run and
// export the policy.
type Feature func(in Inputs) Expr

// DeclareWith is Declare with further features after the built-in ones.
func (s *Spec) DeclareWith(features ...Feature) *Graph {
	g := s.Declare()
	for _, feature := range features {
		g.output(expr(feature(Inputs{declaration{s, g}})))
	}
	return g
}

// Inputs gives the expressions that a Feature begins from. A resource is a position in a trace.Vector
// that the cluster has, and amounts are in cores, GB and GPUs.
type Inputs struct{ d declaration }

// Nodes returns the number of NUMA nodes of a PM.
func (in Inputs) Nodes() int { return in.d.Nodes }

// Before is what is free on a node of the action's PM. Node 0 is the one that the action names.
func (in Inputs) Before(node, resource int) Expr {
	return Expr(in.d.g.input([]Kind{OwnFree, SiblingFree}[node], resource))
}

// After is Before once the VM is placed. For SchedQ, which also values a PM as it stands, it is then Before.
func (in Inputs) After(node, resource int) Expr {
	taken := in.Need(resource)
	if node == 1 {
		taken = taken.Times(in.Split())
	}
	if in.d.Afterstate {
		taken = taken.Times(Expr(in.d.g.input(Placing, 0)))
	}
	return in.Before(node, resource).Minus(taken)
}

// Capacity is that of one node of the action's PM.
func (in Inputs) Capacity(resource int) Expr { return Expr(in.d.g.input(Capacity, resource)) }

// Need is what the VM takes from each node that it uses.
func (in Inputs) Need(resource int) Expr { return Expr(in.d.g.input(Need, resource)) }

// Split is 1 if the VM uses both nodes, else 0.
func (in Inputs) Split() Expr { return Expr(in.d.g.input(Split, 0)) }

// PMs is the number of the cluster's PMs.
func (in Inputs) PMs() Expr { return Expr(in.d.g.input(PMCount, 0)) }

// Constant is x.
func (in Inputs) Constant(x float64) Expr { return Expr(in.d.g.constant(x)) }

// An Expr is a float32 expression. Its value must be finite for every legal action.
type Expr expr

// Plus is a + b.
func (a Expr) Plus(b Expr) Expr { return Expr(expr(a).plus(expr(b))) }

// Minus is a - b.
func (a Expr) Minus(b Expr) Expr { return Expr(expr(a).minus(expr(b))) }

// Times is a × b.
func (a Expr) Times(b Expr) Expr { return Expr(expr(a).times(expr(b))) }

// Over is a / b.
func (a Expr) Over(b Expr) Expr { return Expr(expr(a).over(expr(b))) }

// Min is the lesser of a and b.
func (a Expr) Min(b Expr) Expr { return Expr(expr(a).min(expr(b))) }

// Max is the greater of a and b.
func (a Expr) Max(b Expr) Expr { return Expr(expr(a).max(expr(b))) }

// Less is 1 where a < b, else 0.
func (a Expr) Less(b Expr) Expr { return Expr(expr(a).less(expr(b))) }

// Floor is a rounded down.
func (a Expr) Floor() Expr { return Expr(expr(a).floor()) }

// Total is the sum of a over all the cluster's PMs. a may read only Before, Capacity and constants.
func (a Expr) Total() Expr { return Expr(expr(a).total()) }
