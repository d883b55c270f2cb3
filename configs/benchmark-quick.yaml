# A short form of benchmark.yaml, for checking a change. Its learners stop well before their best.
seeds: [1, 2]
set:
  train: {steps: 1000000, validations: 5, validation_episodes: 100}
learners: [dqn, a2c, schedq, ppo, sac]
scenarios: [fading, recovering, expansion, waiting, energy]
