#!/usr/bin/env bash
# Checks that the policies of configs/benchmark-best.yaml hold up away from where they were trained.
# Prints a CSV row for each case: the shortfall (trimmed, in waiting) of the seed-1 policy, best-fit and the best heuristic.
#
#   scripts/transfer.sh TRACE RESULTS_DIR [synthetic] [sizes] [shapes] [from-synthetic]
set -euo pipefail
trace=$1 results=$2
shift 2
vmsched=${VMSCHED:-vmsched} scenarios=(fading recovering expansion waiting)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

trained() { ls -td "$results/jobs/$1-es-1-"* | head -n 1; }

# compare CHECK CASE SCENARIO POLICY [eval flags]
compare() {
  local label=$1,$2,$3 scenario=$3 policy=$4
  shift 4
  "$vmsched" eval -config "$scenario" -format csv -policy "$policy" "$@" \
    -policy best-fit -policy first-fit -policy pack-balance -policy balance-fit -policy fgd |
    awk -F, -v label="$label" '
      NR == 1 { for (i = 1; i <= NF; i++) if ($i ~ /shortfall$/) column = i; next }
      $1 == "bound" { next }
      ++row == 1 { learned = $column; next }
      row == 2 { bestFit = $column }
      row == 2 || $column < least { least = $column; name = $1 }
      END { printf "%s,%.3f,%.3f,%s,%.3f\n", label, learned, bestFit, name, least }'
}

# retrain SCENARIO [train flags] prints the run directory.
retrain() {
  local out
  out=$(mktemp -u "$scratch/XXXXXX")
  "$vmsched" train -config "best/$1" -out "$out" -set eval.episodes=20 "${@:2}" >/dev/null
  echo "$out"
}

echo check,case,scenario,learned,best_fit,best_heuristic,its_shortfall
for check in "$@"; do
  for scenario in "${scenarios[@]}"; do
    case $check,$scenario in
    synthetic,*)
      for seed in $(seq 101 120); do
        compare "$check" "$seed" "$scenario" "$(trained "$scenario")" -set "trace.seed=$seed" -set eval.episodes=150
      done
      ;;
    sizes,fading | sizes,recovering)
      for pms in $([ "$scenario" = fading ] && echo 20 50 100 || echo 3 10 20); do
        compare "$check" "$pms" "$scenario" "$(trained "$scenario")" -trace "$trace" -set "cluster_args.N=$pms" -set eval.episodes=300
      done
      ;;
    shapes,*)
      shape=(-trace "$trace" -set cluster_args.CPU=48 -set cluster_args.MEM=96 -set cluster_args.double_thr=16)
      compare "$check" 48-96-16 "$scenario" "$(retrain "$scenario" "${shape[@]}")" "${shape[@]}"
      ;;
    from-synthetic,*)
      compare "$check" 20M-steps "$scenario" "$(retrain "$scenario" -set train.steps=20000000)" -trace "$trace"
      ;;
    esac
  done
done
