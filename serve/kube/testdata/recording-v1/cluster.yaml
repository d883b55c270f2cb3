# Give this after a scenario: -config fleet -config cluster.yaml
cluster_args:
  nodes: nodes.csv
trace:
  path: trace.csv
