# A running cluster with as many PMs as it takes; keep as few of them on as possible. See docs/fleet.md.
# It suits the Huawei trace, whose publisher gives no machine size: this one is an assumption.
cluster_args: {N: 1, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true, fleet: true}
trace: {synthetic: {groups: 240, running: 300}}
agent: {name: refine}
train: {validations: 6}
