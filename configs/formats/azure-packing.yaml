# Azure's trace for packing (Hadary et al., OSDI 2020), exported from its SQLite file as docs/files.md
# shows. Sizes are shares of one type of machine, and times are days.
cluster_args: {groups: [], CPU: 1, MEM: 1, double_numa: false, extra: {hdd: 1, nic: 1, ssd: 1}}
trace:
  id: vmId
  cpu: core
  mem: memory
  extra: {hdd: hdd, nic: nic, ssd: ssd}
  optional: [hdd, nic, ssd]
  group: tenantId
  time: starttime
  release: endtime
  time_unit: 86400
