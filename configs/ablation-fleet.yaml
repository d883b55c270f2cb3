# What lifetimes and each family of features are worth in a fleet, on the validation split.
# The traces are those of benchmark-fleet.yaml.
seeds: [1]
set: {train: {steps: 3000000, validations: 2}, eval.split: validation}
heuristics: [first-fit, best-fit]
scenarios:
  - {name: huawei, configs: fleet, trace: huawei-east-1-lt}
  - {name: azure, configs: fleet-azure}
  - {name: dlrm-cpu, configs: fleet-dlrm-cpu}
  - {name: dlrm-gpu, configs: fleet-dlrm-gpu}
learners:
  - refine
  - {name: no-lifetimes, set: {agent: {name: refine, without: [lifetimes]}}}
  - {name: no-batches, set: {agent: {name: refine, without: [batches]}}}
  - {name: no-order, set: {agent: {name: refine, without: [order]}}}
  - {name: no-fit, set: {agent: {name: refine, without: [fit]}}}
  - {name: no-stranding, set: {agent: {name: refine, without: [stranding]}}}
  - {name: no-room, set: {agent: {name: refine, without: [room]}}}
  - {name: no-limits, set: {agent: {name: refine, without: [limits]}}, scenarios: [dlrm-cpu, dlrm-gpu]}
