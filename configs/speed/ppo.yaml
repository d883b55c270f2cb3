# The throughput benchmark: PPO with separate flat 64x64 actor and critic, rollouts of 4,096 steps,
# minibatches of 256 and 2 epochs, in fading on 5 PMs. Products are in bfloat16 where the processor has it.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 32}
env_args: {allow_release: false}
agent:
  name: ppo
  network: flat
  hidden: [64, 64]
  bfloat16: true
  envs: 64
  num_steps: 64
  batch_size: 256
  update_epochs: 2
  reward: shortfall
  gamma: 0.98
  gae_lambda: 0.9
  learning_rate: 0.0002
  ent_coef: 0.01
train: {steps: 20000000}
