# Twenty identical PMs, most of them asleep most of the time; use as little energy as possible.
# A PM is added only when a VM fits nowhere. The watts are illustrative. See docs/energy.md.
cluster_args:
  N: 20
  CPU: 40
  MEM: 90
  double_numa: true
  double_thr: 10
  power: {sleep: 10, idle: 220, peak: 400}
env_args: {allow_release: true, growing_nums: 1, requests: 2000, objective: energy}
agent: {name: es, scarcity: true, learning_rate: 0.1, pairs: 16, episodes: 2}
train: {validations: 5, validation_episodes: 200, compare: [first-fit, best-fit, pack-balance, balance-fit, energy]}
