# benchmark-fleet.yaml with one move for each hundred requests: the rules drain, and refine learns its moves.
# See docs/moves.md. The traces must have been fetched.
seeds: [1, 2, 3]
set: {env_args: {moves: 0.01}}
scenarios:
  - {name: huawei, configs: fleet, trace: huawei-east-1-lt}
  - {name: azure, configs: fleet-azure}
  - {name: dlrm-cpu, configs: fleet-dlrm-cpu}
  - {name: dlrm-gpu, configs: fleet-dlrm-gpu}
learners: [refine]
