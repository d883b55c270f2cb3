# Every heuristic, and five learners at their defaults: go run ./eval -benchmark configs/benchmark.yaml
# docs/evaluation.md describes the keys.
seeds: [1, 2, 3, 4, 5]
learners: [dqn, a2c, schedq, ppo, sac]
scenarios: [fading, recovering, expansion, waiting, energy]
