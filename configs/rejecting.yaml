# A VM that fits nowhere is turned away and the episode goes on; lose as little of the income as possible.
# The first 2,000 requests fill the cluster and are not counted. See docs/simulator.md.
cluster_args: {N: 10, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true, reject: true, warmup: 2000, requests: 2000}
agent: {name: ppo}
train: {validation_episodes: 100}
