# Pack a list of pods onto nodes with GPU cards, as in Weng et al. (USENIX ATC 2023). See docs/fleet.md.
# The published files: -trace openb-pods-default -nodes openb-nodes-gpu. Without them, both are made up.
cluster_args:
  double_numa: false
  nodes: {labels: model, optional: [model]}
  groups:
    - {count: 55, cpu: 96, mem: 384, gpu: 8, labels: V100}
    - {count: 40, cpu: 104, mem: 512, gpu: 2, labels: T4}
    - {count: 12, cpu: 16, mem: 120, gpu: 2, labels: P100}
    - {count: 6, cpu: 128, mem: 768, gpu: 8, labels: A100}
env_args: {allow_release: false, gpu_packing: true}
trace:
  inflate: 1.3
  vms: 800
  synthetic: {pods: true}
  gpu: {column: num_gpu, times: gpu_milli, per: 1000}
  labels: gpu_spec
  optional: [gpu_spec]
  time: none
  release: none
agent: {name: refine, requests: 2000, sigma: 0.3, learning_rate: 1}
train: {steps: 10000000, validations: 6, validation_episodes: 10}
eval: {episodes: 20}
