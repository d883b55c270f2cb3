# Deleted VMs free their resources. An episode ends at the first VM that fits nowhere; place as many as possible.
cluster_args: {N: 5, CPU: 40, MEM: 90, double_numa: true, double_thr: 10}
env_args: {allow_release: true}
