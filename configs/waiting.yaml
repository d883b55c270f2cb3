# A VM that fits nowhere waits, and so do all behind it; keep the total wait low.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true, wait: true}
