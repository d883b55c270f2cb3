# A small search, over in well under a minute: vmsched sweep -config configs/sweep.yaml -out runs/sweep
# docs/sweeps.md describes the keys.
scenarios: [fading]
seeds: [1, 2]
set:
  train.steps: 500000
grid:
  agent.name: [a2c, ppo]
  agent.learning_rate: [0.0003, 0.003]
