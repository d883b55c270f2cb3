package parallel

import "syscall"

// yieldThread offers the core to other threads. When processes compete for
// cores, the thread that this one waits for is often among them.
func yieldThread() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
