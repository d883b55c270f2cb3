# The fleet scenario for -trace azure-2017. The publisher gives no machine size: this one is an assumption.
cluster_args: {N: 1, CPU: 32, MEM: 96, double_numa: true, double_thr: 32}
env_args: {allow_release: true, fleet: true}
trace: {path: azure-2017}
agent: {name: refine}
train: {validations: 6}
