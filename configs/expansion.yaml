# A PM is added when a VM fits nowhere or the cluster is over 95% full; use as few PM-hours as possible.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true, growing_threshold: 0.95, growing_nums: 1, requests: 2000}
