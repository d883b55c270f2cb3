# The inference services of Alibaba's cluster-trace-gpu-v2025 (Yang et al., NSDI 2025). The roles CN
# and HN are separate pools: choose one with -set trace.where.role=HN.
trace:
  id: instance_sn
  cpu: cpu_request
  mem: memory_request
  gpu: gpu_request
  disk: none
  group: app_name
  limit: max_instance_per_node
  time: creation_time
  release: deletion_time
