# No VM ever leaves. An episode ends at the first VM that fits nowhere; place as many as possible.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 32}
env_args: {allow_release: false}
