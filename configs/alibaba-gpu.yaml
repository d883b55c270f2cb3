# The pods of Alibaba's cluster-trace-gpu-v2023 (Weng et al., USENIX ATC 2023) on five of its types
# of node, which the trace fills. See docs/clusters.md.
# Give the pods with -trace openb-pods-default, after vmsched trace fetch.
cluster_args:
  double_numa: false
  nodes: {labels: model} # for a list given with -nodes
  groups:
    - {cpu: 32, mem: 256}
    - {cpu: 128, mem: 768, gpu: 8, labels: G3}
    - {cpu: 32, mem: 128, gpu: 4, labels: V100M16}
    - {cpu: 104, mem: 512, gpu: 2, labels: T4}
    - {cpu: 16, mem: 120, gpu: 2, labels: P100}
env_args: {allow_release: true}
trace:
  cpu: {column: cpu_milli, per: 1000}
  mem: {column: memory_mib, per: 1024}
  gpu: {column: num_gpu, times: gpu_milli, per: 1000}
  labels: gpu_spec
  except: {pod_phase: Pending} # they never ran
  optional: [gpu_spec, pod_phase]
train: {compare: [first-fit, best-fit, pack-balance, dot-product, fgd]}
