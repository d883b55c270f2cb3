# The instance_events table of Google's 2019 cluster traces, exported as docs/files.md shows.
# Sizes are shares of the largest machine, and times are microseconds.
cluster_args: {groups: [], CPU: 1, MEM: 1, double_numa: false}
trace:
  id: [collection_id, instance_index]
  cpu: cpus|resource_request.cpus
  mem: memory|resource_request.memory
  group: collection_id
  time: time
  time_unit: 0.000001
  type: type
  create: [3, SCHEDULE]
  delete: [4, 5, 6, 7, 8, EVICT, FAIL, FINISH, KILL, LOST]
  except: {time: "9223372036854775807"} # after the end of the trace
  where: {alloc_collection_id: [0, ""]} # a task in an alloc set uses what that set has taken
  optional: [alloc_collection_id]
