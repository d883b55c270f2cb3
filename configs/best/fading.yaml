# The strongest learner found for fading: evolution strategies. docs/benchmarks.md has its results.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 32}
env_args: {allow_release: false}
agent: {name: es, reward: shortfall, episodes: 8}
train: {steps: 110000000, validation_episodes: 1000}
