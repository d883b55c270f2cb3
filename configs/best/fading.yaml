# The strongest learner found for fading: evolution strategies. docs/benchmarks.md has its results.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 32}
env_args: {allow_release: false}
agent: {name: es, reward: shortfall, probes: 7, pairs: 96, episodes: 8, weight_decay: 0.05}
train: {steps: 450000000, remix: 2000000, keep: last, min_pms: 3, max_pms: 12, validation_episodes: 1000}
