# The expansion example of the VMAgent paper, with enough load and requests for the cluster to grow.
cluster_args: {N: 100, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true, growing_threshold: 0.8, growing_nums: 20, requests: 20000}
trace: {load: 20}
train: {validation_episodes: 20}
eval: {episodes: 100}
