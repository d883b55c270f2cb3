# The benchmark of time to a good policy: a short run of PPO in fading on 5 PMs, validated only at its
# start and its end. The settings were chosen on the validation split of Huawei-East-1.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 32}
env_args: {allow_release: false}
agent: {name: ppo, learning_rate: 0.008, ent_coef: 0.03, gae_lambda: 0.97}
train: {steps: 1600000, validations: 1}
