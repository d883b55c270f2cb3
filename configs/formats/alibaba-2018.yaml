# batch_task.csv of Alibaba's cluster-trace-v2018, with a VM for each instance of a task. Memory is
# scaled so that the largest machine has 100. See docs/files.md.
trace:
  columns: [task_name, instance_num, job_name, task_type, status, start_time, end_time, plan_cpu, plan_mem]
  id: [job_name, task_name]
  count: instance_num
  cpu: {column: plan_cpu, per: 100}
  mem: {column: plan_mem, per: 1}
  group: job_name
  never: [0]
  where: {status: [Terminated, Running]} # the others never started, or may have no end
  optional: [status]
