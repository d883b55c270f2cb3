// Package kernel holds the vector arithmetic of the networks.
//
// Matrices are feature-major: a sample is a column, vector lanes run over
// samples, and a column's result never depends on the other columns.
//
// The inner loops exist for AVX-512, AVX2 and NEON and in plain Go. The best
// that the processor has is used, unless the environment variable
// VMSCHED_KERNEL names one of avx512, avx2, neon and go.
//
// Functions panic when the shapes of their arguments disagree.
package kernel

//go:generate go run ./internal/gen
