#!/usr/bin/env bash
# Times each command at its usual size and at ten times that, on synthetic traces. Needs GNU time.
# Prints a Markdown table. With a pattern, it runs only the rows whose names match.
#
#   scripts/scaling.sh [PATTERN]
set -euo pipefail
vmsched=$(realpath "$(command -v "${VMSCHED:-vmsched}")") pattern=${1:-}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# row NAME USUAL ARGUMENTS... runs vmsched with each @ in the arguments as the size.
row() {
  local name=$1 usual=$2 size
  shift 2
  [[ $name =~ $pattern ]] || return 0
  printf '| %s | %d |' "$name" "$usual"
  for size in "$usual" $((10 * usual)); do
    command time -f '%e %M' -o usage "$vmsched" "${@//@/$size}" >/dev/null 2>errors || { cat errors >&2 && exit 1; }
    awk '{ printf " %.2f s, %.0f MB |", $1, $2 / 1024 }' usage
    rm -rf out*
  done
  echo
}

# state PMS prints a state file in which the PMs of fleet-azure are about three quarters full.
state() {
  awk -v pms="$1" 'BEGIN {
    print "vm,pm,node,cpu,mem"
    for (node = 0; node < 2 * pms; node++)
      for (free = 8 + int(24 * sqrt(rand())); (cpu = 2 ^ int(4 * rand())) <= free; free -= cpu)
        print vm++ "," int(node / 2) "," node % 2 "," cpu "," 2 * cpu
  }'
}

# kubectl_export PODS prints what kubectl would of a cluster with 20 pods on each node.
kubectl_export() {
  awk -v pods="$1" 'BEGIN {
    node = "{`kind`: `Node`, `metadata`: {`name`: `n%d`}, `status`: {`allocatable`: {`cpu`: `64`, `memory`: `256Gi`, `pods`: `110`}, `conditions`: [{`type`: `Ready`, `status`: `True`}]}},\n"
    pod = "{`kind`: `Pod`, `metadata`: {`name`: `p%d`, `uid`: `u%d`, `creationTimestamp`: `2025-03-01T00:00:00Z`, `ownerReferences`: [{`kind`: `StatefulSet`, `name`: `s%d`, `controller`: true}]}, "
    pod = pod "`spec`: {`nodeName`: `n%d`, `containers`: [{`resources`: {`requests`: {`cpu`: `%dm`, `memory`: `4Gi`}}}]}, `status`: {`phase`: `Running`}}%s\n"
    print "{`kind`: `List`, `items`: ["
    for (i = 0; i < pods / 20; i++) printf node, i
    for (i = 0; i < pods; i++) printf pod, i, i, i % 500, i / 20, 250 * (1 + i % 8), i < pods - 1 ? "," : "]}"
  }' | tr '`' '"'
}

# nova_export INSTANCES writes what the two queries would give for a cloud with 100 past and present instances a host.
nova_export() {
  awk -v n="$1" 'BEGIN { print "host,disabled,vcpus,memory_mb"; for (i = 0; i < n / 100; i++) print "h" i ",0,64,262144" }' >"hosts-$1.csv"
  awk -v n="$1" 'BEGIN {
    print "uuid,node,project_id,vcpus,memory_mb,created_at,deleted_at"
    for (i = 0; i < n; i++)
      printf "u%d,h%d,p%d,%d,4096,2025-03-%02d 12:00:%02d,%s\n", i, i / 100, i % 500, 1 + i % 4, 1 + i % 28, i % 60, i % 10 ? "2025-03-30 00:00:00" : "NULL"
  }' >"instances-$1.csv"
}

for size in 1000 10000; do
  state $size >state-$size.csv
  kubectl_export ${size}0 >pods-${size}0.json
  nova_export ${size}00
done
for vms in 125000 1250000; do "$vmsched" trace synth -vms $vms -out $vms.csv 2>/dev/null; done
brief=(-set train.steps=1000000 -set train.validations=1 -set eval.episodes=100 -out out)
"$vmsched" train -config recovering -agent ppo "${brief[@]}" >/dev/null 2>&1
mv out run
crowded=(-config recovering -set cluster_args.N=@)

printf '| command, and what grows | usual | there | at ten times |\n|---|---:|---:|---:|\n'
row 'trace synth, VMs' 125000 trace synth -vms @ -out out.csv
row 'trace stats with plots, VMs' 125000 trace stats -plot out.png @.csv
row 'trace convert to events, VMs' 125000 trace convert -layout events -out out.csv @.csv
row 'trace convert to gzip, VMs' 125000 trace convert -out out.csv.gz @.csv
for scenario in fading recovering expansion waiting; do
  row "eval of every heuristic in $scenario, episodes" 1000 eval -config $scenario -set eval.episodes=@ -per-episode out.csv
done
row 'eval of every heuristic in recovering, PMs' 5 eval "${crowded[@]}"
row 'eval of a policy, episodes' 1000 eval -config recovering -policy run -set eval.episodes=@
row 'eval of a policy, PMs' 5 eval "${crowded[@]}" -policy run
row 'eval -capacity, VMs' 125000 eval -config rejecting -capacity 1% -policy best-fit -trace @.csv
row 'train for 1M steps, VMs' 125000 train -config recovering -trace @.csv "${brief[@]}"
row 'train for 1M steps, PMs' 5 train "${crowded[@]}" "${brief[@]}"
row 'train for 1M steps, replay buffer' 8192 train -config recovering -agent schedq -set agent.buffer_size=@ "${brief[@]}"
row 'train for 1M steps, width' 32 train -config recovering -set 'agent.hidden=[@]' "${brief[@]}"
row 'view of two policies, PMs' 5 view "${crowded[@]}" -policy run -policy best-fit -out out.html
fleet=(-config fleet -set trace.load=@)
row 'eval of every heuristic in a fleet, load' 1 eval "${fleet[@]}"
row 'train on a fleet for 2M steps, load' 1 train "${fleet[@]}" -set train.steps=2000000 -out out
row 'view of two rules in a fleet, load' 1 view "${fleet[@]}" -policy k8s-default -policy best-fit -out out.html
row 'advise, load' 1 advise -set trace.load=@ -out out
row 'plan of 500 moves to empty PMs, PMs' 1000 plan -config fleet-azure -state state-@.csv -moves 500 -out out.csv
row 'plan of 500 moves to make room, PMs' 1000 plan -config fleet-azure -state state-@.csv -moves 500 -for 32x64 -out out.csv
row 'trace import from Kubernetes, pods' 10000 trace import -out out pods-@.json
row 'trace import from OpenStack, instances' 100000 trace import -hosts hosts-@.csv -instances instances-@.csv -out out
row 'tasks, tasks' 100000 tasks -config sjf -format csv -set 'tasks=[{count: @, length: 1000}]'
row 'tasks, hosts and VMs' 1000 tasks -config sjf -summary -set 'hosts=[{count: @, mips: 250, mem: 512}]' -set 'vms=[{count: @, mips: 250}]'
