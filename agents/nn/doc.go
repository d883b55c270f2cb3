// Package nn trains networks: losses are gorgonia graphs of a few fused
// operations, gorgonia derives their gradients, and a Trainer runs them over
// the shards of a batch and steps Adam.
//
// A sample is a column. In shapes, B is the number of samples, K that of
// actions, and C that of candidates, of which each sample owns a run. All may
// change from step to step. A mask is K x B and holds 1 for a legal action, at
// least one in each column, and 0 otherwise; masked scores may be any finite
// number. An action is 1 x B and holds row numbers.
package nn
