#!/usr/bin/env bash
# Checks that the policies of configs/benchmark-best.yaml hold up away from where they were trained.
# Prints a CSV row for each case: the shortfall (trimmed, in waiting) of the policies, best-fit and the best heuristic.
#
#   scripts/transfer.sh TRACE RESULTS_DIR [synthetic] [sizes] [shapes] [from-synthetic]
set -euo pipefail
trace=$1 results=$2
shift 2
vmsched=${VMSCHED:-vmsched} configs=$(dirname "$0")/../configs/best scenarios=(fading recovering expansion waiting)
heuristics=(best-fit first-fit pack-balance balance-fit fgd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# trained SCENARIO SEED... prints a -policy flag for the latest run of each seed.
trained() {
  for seed in "${@:2}"; do echo "-policy=$(ls -td "$results/jobs/$1-es-$seed-"* | head -n 1)"; done
}

# retrained SCENARIO [train flags] trains for a quarter of the config's steps, and prints a -policy flag.
retrained() {
  local out steps
  out=$(mktemp -u "$scratch/XXXXXX") steps=$(sed -n 's/.*steps: \([0-9]*\).*/\1/p' "$configs/$1.yaml")
  "$vmsched" train -config "$configs/$1.yaml" -out "$out" -set eval.episodes=20 \
    -set train.validations=1 -set train.steps=$((steps / 4)) "${@:2}" >/dev/null
  echo "-policy=$out"
}

# compare CASE [eval flags] reads -policy flags, and reports the mean of those policies.
compare() {
  local policies
  mapfile -t policies
  "$vmsched" eval -config "$scenario" -format csv "${policies[@]}" "${heuristics[@]/#/-policy=}" "${@:2}" |
    awk -F, -v label="$check,$1,$scenario" -v n=${#policies[@]} '
      NR == 1 { for (i = 1; i <= NF; i++) if ($i ~ /shortfall$/) column = i; next }
      $1 == "bound" { next }
      ++row <= n { learned += $column / n; next }
      row == n + 1 { bestFit = $column }
      row == n + 1 || $column < least { least = $column; name = $1 }
      END { printf "%s,%.3f,%.3f,%s,%.3f\n", label, learned, bestFit, name, least }'
}

echo check,case,scenario,learned,best_fit,best_heuristic,its_shortfall
for check in "$@"; do
  for scenario in "${scenarios[@]}"; do
    case $check,$scenario in
    synthetic,*)
      for case in $(seq 101 120); do
        trained "$scenario" $((1 + case % 3)) | compare "$case" -set "trace.seed=$case" -set eval.episodes=300
      done
      ;;
    sizes,fading | sizes,recovering)
      for pms in $([ "$scenario" = fading ] && echo 20 50 100 || echo 3 10 20); do
        trained "$scenario" 1 2 3 | compare "$pms" -trace "$trace" -set "cluster_args.N=$pms" -set eval.episodes=500
      done
      ;;
    shapes,*)
      for case in 48-96-16 32-128-8 64-128-32; do
        IFS=- read -r cpu mem threshold <<<"$case"
        shape=(-trace "$trace" -set "cluster_args.CPU=$cpu" -set "cluster_args.MEM=$mem" -set "cluster_args.double_thr=$threshold")
        retrained "$scenario" "${shape[@]}" | compare "$case" "${shape[@]}"
      done
      ;;
    from-synthetic,*)
      retrained "$scenario" | compare real -trace "$trace"
      ;;
    esac
  done
done
