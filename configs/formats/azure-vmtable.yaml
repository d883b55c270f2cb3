# vmtable.csv of Azure's public datasets V1 (2017) and V2 (2019). V2's top buckets get the numbers that
# the publisher's notebook gives them. See docs/files.md.
trace:
  columns: [vmid, subscription, deployment, created, deleted, max_cpu, avg_cpu, p95_cpu, category, cores, memory]
  cpu: {column: cores, values: {">24": 30}}
  mem: {column: memory, values: {">64": 70}}
  group: subscription
