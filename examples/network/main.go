// Network is vmsched's train and eval commands with one more network, written in gorgonia. Each candidate
// action gets a code, and is scored from how its code compares with the mean of its decision's codes.
//
//	go run ./network train -config fading -agent ppo -set agent.network=contrast -set train.steps=500000 -out contrast
//	go run ./network eval -config fading -policy best-fit -policy contrast
package main

import (
	g "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/vmsched/vmsched/agents/nn"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/command"
	"github.com/vmsched/vmsched/policy/mlp"
)

func contrast(b *nn.Builder) *g.Node {
	const width = 8

	// A fused operation, then stock ones. The mask keeps padding out of the mean.
	codes := g.Must(g.Tanh(b.MLP(b.Features, 1, append(b.Hidden, width)...)))
	codes = g.Must(g.BroadcastHadamardProd(codes, b.Mask, nil, []byte{1}))

	sets := g.Must(g.Reshape(codes, tensor.Shape{b.Decisions, b.Candidates, width}))
	counts := g.Must(g.Sum(g.Must(g.Reshape(b.Mask, tensor.Shape{b.Decisions, b.Candidates})), 1))
	counts = g.Must(g.Add(counts, g.NewConstant(float32(1e-6)))) // a decision may be all padding
	means := g.Must(g.BroadcastHadamardDiv(g.Must(g.Sum(sets, 1)), counts, nil, []byte{1}))
	means = g.Must(g.Reshape(means, tensor.Shape{b.Decisions, 1, width}))
	gaps := g.Must(g.Reshape(g.Must(g.BroadcastSub(sets, means, nil, []byte{1})), codes.Shape()))

	hidden := g.Must(g.Rectify(g.Must(g.Mul(gaps, b.Weights(width, width, 1)))))
	return g.Must(g.Mul(g.Must(g.Add(hidden, codes)), b.Weights(width, 1, 0.01)))
}

func main() {
	mlp.Register(nn.NewModel("contrast", contrast))
	command.Main(experiment.Builtin())
}
