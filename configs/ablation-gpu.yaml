# What each family of features is worth in GPU packing, on the validation episodes.
# The lists are those of benchmark-gpu.yaml.
seeds: [1]
set: {train: {steps: 1500000, validations: 2}, eval: {split: validation, episodes: 10}}
heuristics: [best-fit, fgd]
scenarios:
  - {name: default, configs: gpu-packing, trace: openb-pods-default, nodes: openb-nodes-gpu}
  - {name: gpuspec33, configs: gpu-packing, trace: openb-pods-gpuspec33, nodes: openb-nodes-gpu}
learners:
  - refine
  - {name: no-cards, set: {agent: {name: refine, without: [cards]}}}
  - {name: no-stranding, set: {agent: {name: refine, without: [stranding]}}}
  - {name: no-fit, set: {agent: {name: refine, without: [fit]}}}
  - {name: no-labels, set: {agent: {name: refine, without: [labels]}}, scenarios: [gpuspec33]}
