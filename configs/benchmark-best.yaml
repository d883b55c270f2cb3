# The configs in best/, and energy.yaml with its own learner, beside every heuristic.
seeds: [1, 2, 3]
learners: [es]
scenarios:
  - {name: fading, configs: [best/fading]}
  - {name: recovering, configs: [best/recovering]}
  - {name: waiting, configs: [best/waiting]}
  - {name: expansion, configs: [best/expansion]}
  - energy
