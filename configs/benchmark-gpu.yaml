# GPU packing on five pod lists of Weng et al. (USENIX ATC 2023). Fetch each name below first, as in:
#   vmsched trace fetch openb-nodes-gpu
seeds: [1, 2, 3]
scenarios:
  - {name: default, configs: gpu-packing, trace: openb-pods-default, nodes: openb-nodes-gpu}
  - {name: gpuspec33, configs: gpu-packing, trace: openb-pods-gpuspec33, nodes: openb-nodes-gpu}
  - {name: cpu250, configs: gpu-packing, trace: openb-pods-cpu250, nodes: openb-nodes-gpu}
  - {name: gpushare100, configs: gpu-packing, trace: openb-pods-gpushare100, nodes: openb-nodes-gpu}
  - {name: multigpu50, configs: gpu-packing, trace: openb-pods-multigpu50, nodes: openb-nodes-gpu}
learners: [refine]
