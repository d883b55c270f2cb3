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
row 'train for 1M steps, replay buffer' 32768 train -config recovering -agent schedq -set agent.buffer_size=@ "${brief[@]}"
row 'train for 1M steps, width' 32 train -config recovering -set 'agent.hidden=[@]' "${brief[@]}"
row 'view of two policies, PMs' 5 view "${crowded[@]}" -policy run -policy best-fit -out out.html
row 'tasks, tasks' 100000 tasks -config sjf -format csv -set 'tasks=[{count: @, length: 1000}]'
row 'tasks, hosts and VMs' 1000 tasks -config sjf -summary -set 'hosts=[{count: @, mips: 250, mem: 512}]' -set 'vms=[{count: @, mips: 250}]'
