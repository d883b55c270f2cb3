# job_info_df.csv and node_info_df.csv of Alibaba's cluster-trace-v2026-spot-gpu (Duan et al.,
# ASPLOS 2026), with a VM for each worker. Neither file gives memory.
cluster_args:
  double_numa: false
  nodes: {id: node_name, cpu: cpu_num, mem: none, gpu: gpu_capacity_num, labels: gpu_model}
trace:
  id: job_name
  count: worker_num
  cpu: cpu_request
  mem: none
  gpu: gpu_request
  group: organization
  labels: gpu_model
  time: submit_time
  lifetime: duration
