package kernel

func vectorRoutines() []*routines { return []*routines{&neon} }
