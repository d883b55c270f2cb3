# recovering.yaml on 50 PMs. Huawei-East-1 alone seldom fills them, so its load is multiplied.
cluster_args: {N: 50, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true}
trace: {load: 5}
train: {validation_episodes: 40}
eval: {episodes: 200}
