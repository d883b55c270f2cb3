# recovering.yaml on 100 PMs. Huawei-East-1 alone seldom fills them, so its load is multiplied.
cluster_args: {N: 100, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true}
trace: {load: 10}
train: {validation_episodes: 20}
eval: {episodes: 100}
