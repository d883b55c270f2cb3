# pai_task_table.csv and pai_machine_spec.csv of Alibaba's cluster-trace-gpu-v2020 (Weng et al.,
# NSDI 2022), with a VM for each instance of a task. See docs/files.md.
cluster_args:
  double_numa: false
  nodes:
    columns: [machine, gpu_type, cap_cpu, cap_mem, cap_gpu]
    cpu: cap_cpu
    mem: cap_mem
    gpu: cap_gpu
    labels: gpu_type
trace:
  columns: [job_name, task_name, inst_num, status, start_time, end_time, plan_cpu, plan_mem, plan_gpu, gpu_type]
  id: [job_name, task_name]
  count: inst_num
  cpu: {column: plan_cpu, per: 100}
  mem: {column: plan_mem, per: 1}
  gpu: {column: plan_gpu, per: 100}
  group: job_name
  where: {status: [Terminated, Running]} # the others never started, or may have no end
  optional: [status]
