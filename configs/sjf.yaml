# For `vmsched tasks`: three tasks on one VM, shortest first. See docs/tasks.md.
hosts:
  - {mips: 1000, cores: 1, mem: 2048, bandwidth: 10000, storage: 1000000}
vms:
  - {mips: 250, cores: 1, mem: 512, bandwidth: 1000, image: 10000, ready: 0.1}
tasks:
  - {length: 40000}
  - {length: 10000}
  - {length: 20000}
policy: first-fit
broker: sjf
sharing: space
prices: {cpu: 3, mem: 0.05, storage: 0.001} # illustrative
