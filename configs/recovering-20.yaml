# recovering.yaml on 20 PMs. Huawei-East-1 alone seldom fills them, so its load is multiplied.
cluster_args: {N: 20, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true}
trace: {load: 2}
train: {validation_episodes: 100}
eval: {episodes: 500}
