# The strongest learner found for waiting: evolution strategies. docs/benchmarks.md has its results.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true, wait: true}
agent: {name: es, probes: 7, scarcity: true, hidden: [8], pairs: 64, sigma: 0.15, learning_rate: 0.05, average: 0.3}
train: {steps: 150000000, remix: 2000000, keep: last, min_pms: 3, max_pms: 7}
