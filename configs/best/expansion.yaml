# The strongest learner found for expansion: evolution strategies. docs/benchmarks.md has its results.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true, growing_threshold: 0.95, growing_nums: 1, requests: 2000}
agent: {name: es, probes: 7, scarcity: true, hidden: [8], episodes: 2}
train: {steps: 110000000, remix: 2000000, keep: last, min_pms: 3, max_pms: 6, validations: 5}
