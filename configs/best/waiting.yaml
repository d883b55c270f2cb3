# The strongest learner found for waiting: evolution strategies. docs/benchmarks.md has its results.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true, wait: true}
agent: {name: es, reward: risk}
train: {steps: 60000000, min_pms: 3, max_pms: 7, validations: 3}
