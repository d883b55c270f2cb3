# Slurm's accounting, each job as one VM from its start to its end. See docs/files.md.
#   sacct -a -P -S 2024-01-01 -o JobID,Account,AllocCPUS,NNodes,ReqMem,AllocTRES,Start,End
trace:
  id: JobID|JobIDRaw
  cpu: {column: AllocCPUS|NCPUS|AllocTRES|ReqCPUS, match: '^(?:.*\bcpu=)?([\d.]+[A-Z]?)(?:,|$)'}
  mem: {column: ReqMem|AllocTRES, match: '^(?:.*(?:^|,)mem=)?([\d.]+[A-Za-z]*)', per: 1024}
  gpu: {column: &gpus AllocTRES|ReqTRES, match: 'gres/gpu=(\d+)'}
  kilo: 1024
  group: Account
  time: Start
  release: End
  except: {JobID|JobIDRaw: "*.*"} # the steps of a job
  optional: [*gpus, Account]
