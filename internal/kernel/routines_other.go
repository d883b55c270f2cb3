//go:build !amd64 && !arm64

package kernel

func vectorRoutines() []*routines { return nil }
