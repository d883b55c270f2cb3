# The fleet scenario for the GPU pool of Alibaba's DLRM trace (Yang et al., NSDI 2025).
# The publisher gives no machine size: this one is an assumption. Disk and RDMA are left out.
cluster_args: {N: 1, CPU: 96, MEM: 768, GPU: 8, double_numa: false}
env_args: {allow_release: true, fleet: true}
trace:
  path: alibaba-dlrm
  where: {role: HN}
  id: instance_sn
  cpu: cpu_request
  mem: memory_request
  gpu: gpu_request
  disk: none
  group: app_name
  limit: max_instance_per_node
  time: creation_time
  release: deletion_time
agent: {name: refine}
train: {validations: 6}
