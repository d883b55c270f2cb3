# What matters, one change at a time, on the validation split.
seeds: [1, 2, 3]
set: {train: {steps: 3000000, validations: 3}, eval.split: validation}
scenarios: [fading]
learners:
  - ppo
  - {name: ppo-reward-shortfall, set: {agent: {name: ppo, reward: shortfall}}}
  - {name: ppo-reward-placement, set: {agent: {name: ppo, reward: placement}}}
  - {name: ppo-flat, set: {agent: {name: ppo, network: flat}}}
  - {name: ppo-set, set: {agent: {name: ppo, network: set}}}
  - {name: ppo-set-attention, set: {agent: {name: ppo, network: set-attention}}}
  - {name: ppo-no-probes, set: {agent: {name: ppo, probes: 0}}}
  - schedq
  - {name: schedq-no-delta, set: {agent: {name: schedq, delta_reward: 0}}}
  - {name: schedq-plus-one, set: {agent: {name: schedq, delta_reward: 0, reward: placement}}}
  - {name: schedq-no-guidance, set: {agent: {name: schedq, guidance: 0}}}
