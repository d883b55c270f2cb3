# The openb pod lists and node lists of Alibaba's cluster-trace-gpu-v2023 (Weng et al., USENIX ATC 2023).
cluster_args:
  double_numa: false
  nodes: {labels: model}
trace:
  gpu: {column: num_gpu, times: gpu_milli, per: 1000}
  labels: gpu_spec
  except: {pod_phase: Pending} # they never ran
  optional: [gpu_spec, pod_phase]
