#!/bin/bash
# Runs `nadir evaluate` or `nadir calibrate` as a Slurm job array, one shard a task, and merges them:
#
#     bash slurm_array.sh SHARDS OUT nadir calibrate biexponential --simulations 10000
#
# Give the command without --out. The result goes to OUT; shards and logs go to OUT-shards. After a
# time limit or a failed node, run the same line again: finished shards are kept, and the others
# resume. Edit the lines below for your cluster, and add `#SBATCH --gpus=1` for --device cuda.
#SBATCH --job-name=nadir
#SBATCH --cpus-per-task=2
#SBATCH --mem=2G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# Status 3 means that results were written but fell short. The merge judges that for the whole run.
run_shard() {
  local shards=$1 out=$2 status=0
  shift 2
  local folder="$out-shards/$SLURM_ARRAY_TASK_ID"
  "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$folder" --resume \
    --threads "${SLURM_CPUS_PER_TASK:-1}" || status=$?
  ((status == 0 || status == 3))
}

submit() {
  local shards=$1 out=${2%/} script=$0 tasks="" folders=() after=() array shard
  shift 2
  if [[ -e $out/run.json ]]; then
    echo "$out already holds a result; give another OUT." >&2
    exit 2
  fi
  mkdir -p "$out-shards"

  # A finished shard is never opened again, so nadir itself could not see that the command changed.
  local command="$out-shards/command"
  [[ -e $command ]] || printf '%q ' "$shards" "$@" >"$command"
  if [[ $(<"$command") != "$(printf '%q ' "$shards" "$@")" ]]; then
    echo "$out-shards was made by another command; remove it, or give another OUT." >&2
    exit 2
  fi

  for ((shard = 1; shard <= shards; shard++)); do
    folders+=("$out-shards/$shard")
    [[ -e $out-shards/$shard/run.json ]] || tasks+=",$shard"
  done
  if [[ $tasks ]]; then
    array=$(sbatch --parsable --array="${tasks#,}" --output="$out-shards/%a.log" \
      "$script" --task "$shards" "$out" "$@")
    after=(--dependency="afterany:${array%%;*}")
    echo "Submitted the shards as job array ${array%%;*}"
  fi
  sbatch "${after[@]}" --output="$out-shards/merge.log" \
    "$script" --merge "$1" merge "${folders[@]}" --out "$out"
}

case ${1:-} in
  --task) run_shard "${@:2}" ;;
  --merge) exec "${@:2}" ;;
  *)
    if (($# < 4)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
      echo "Usage: bash $0 SHARDS OUT nadir evaluate|calibrate ..." >&2
      exit 2
    fi
    submit "$@"
    ;;
esac
