# The four scenarios of five PMs on Azure's trace, with the machine of fleet-azure and the default learner.
# Fetch the trace first: vmsched trace fetch azure-2017
seeds: [1, 2, 3]
set: {cluster_args: {CPU: 32, MEM: 96, double_thr: 32}}
scenarios:
  - {name: fading, configs: fading, trace: azure-2017}
  - {name: recovering, configs: recovering, trace: azure-2017}
  - {name: expansion, configs: expansion, trace: azure-2017}
  - {name: waiting, configs: waiting, trace: azure-2017}
learners: [ppo]
