# Every heuristic, and five learners at their defaults: go run ./eval -benchmark configs/benchmark.yaml
# docs/evaluation.md describes the keys.
seeds: [1, 2, 3, 4, 5]
learners: [dqn, a2c, schedq, ppo, sac]
scenarios:
  - fading
  - recovering
  - expansion
  - waiting
  # These learners stop improving early here; benchmark-best.yaml has the one that does better.
  - {name: energy, set: {train: {steps: 1000000, validations: 4, validation_episodes: 100}}}
