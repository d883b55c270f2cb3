# The fleet scenario on four public traces. Fetch them first:
#   vmsched trace fetch huawei-east-1-lt; vmsched trace fetch azure-2017; vmsched trace fetch alibaba-dlrm
# -trace SCENARIO=FILE and -nodes SCENARIO=FILE put files of your own in their place.
seeds: [1, 2, 3]
scenarios:
  - {name: huawei, configs: fleet, trace: huawei-east-1-lt}
  - {name: azure, configs: fleet-azure}
  - {name: dlrm-cpu, configs: fleet-dlrm-cpu}
  - {name: dlrm-gpu, configs: fleet-dlrm-gpu}
learners: [refine]
