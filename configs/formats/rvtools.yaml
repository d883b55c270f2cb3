# An RVTools export, as a workbook or as the CSV file of one tab. vInfo is a trace or a state file,
# and vHost a node list. See docs/files.md.
cluster_args:
  double_numa: false
  nodes:
    sheet: vHost
    id: Host
    cpu: "# Cores" # "# CPU" counts sockets
    mem: {column: "# Memory|# Memory MiB|# Memory MB", per: 1024}
    labels: Cluster
    closed: in Maintenance Mode
    optional: [Cluster, in Maintenance Mode]
    thousands: any
  state:
    <<: &vms
      sheet: vInfo
      id: VM
      cpu: CPUs
      mem: {column: Memory|Memory MiB|Memory MB, per: 1024}
      disk: none # it is on shared datastores
      except: {Powerstate: [poweredOff, suspended], Template: [true, 1]}
      optional: [Template, PowerOn, Cluster]
      thousands: any
    pm: Host
    labels: Cluster # a VM stays in its own
trace:
  <<: *vms
  time: PowerOn
  release: none
