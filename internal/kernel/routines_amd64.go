package kernel

import "golang.org/x/sys/cpu"

func vectorRoutines() []*routines {
	var found []*routines
	if cpu.X86.HasAVX512F {
		if cpu.X86.HasAVX512BF16 && cpu.X86.HasAVX512BW {
			avx512.pairs = &bf16
		}
		found = append(found, &avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		found = append(found, &avx2)
	}
	return found
}
