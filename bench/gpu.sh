#!/usr/bin/env bash
# Checks and times the CUDA back end. It runs from the bundle that `make bundle TESTS=1` makes, and
# needs only a driver; the sanitizer part also needs compute-sanitizer on the PATH, and the numpyro
# part a python3 with NumPyro, JAX for CUDA, pandas and SciPy.
set -euo pipefail

parts="tests agreement sizes calibration sanitizer speed crossover numpyro replicates simulations"
part=${1:-}
[[ -n $part && " $parts " == *" $part "* ]] || {
  echo "Usage: $0 PART [LOG_FOLDER]    PART is one of: $parts" >&2
  exit 2
}
root=$(cd "$(dirname "$0")/.." && pwd)
PATH=$root/bin:$root/build:$PATH
device=${DEVICE:-cuda} # DEVICE=cpu rehearses a part
part_seconds=460
logs=$(realpath -m "${2:-gpu-logs}")/$part
mkdir -p "$logs"
[[ -z ${NADIR_SHARED:-} ]] || NADIR_SHARED=$(realpath -m "$NADIR_SHARED")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
failures=0
steps=0

# step LABEL TARGET_SECONDS COMMAND...: one row of the table. A target of - means none.
step() {
  local label=$1 target=$2 left=$((part_seconds - SECONDS)) start=${EPOCHREALTIME/[.,]/} verdict=ok
  shift 2
  local log=$logs/$((++steps)).log
  if ((left <= 0)); then
    verdict="not run: out of time"
  else
    timeout "$left" "$@" >"$log" 2>&1 || verdict="FAILED with status $?; see $log"
  fi
  local milliseconds=$(((${EPOCHREALTIME/[.,]/} - start) / 1000))
  [[ $verdict != ok || $target == - ]] || ((milliseconds <= 1000 * target)) || verdict="too slow"
  [[ $verdict == ok ]] || failures=$((failures + 1))
  printf '%-58s %5d.%03d s  target %3s  %s\n' "$label" $((milliseconds / 1000)) \
    $((milliseconds % 1000)) "$target" "$verdict"
}

# Two summary.csv files hold the same posterior, to within Monte Carlo error. The errors of an OU
# model's few variables are strongly correlated, so their mean square says little.
# shellcheck disable=SC2016
same_posterior='
  FNR == 1 { next }
  NR == FNR { mean[$1] = $2; mcse[$1] = $7; expected++; next }
  $1 in mean {
    z2 = ($2 - mean[$1]) ^ 2 / ($7 ^ 2 + mcse[$1] ^ 2); sum += z2; n++
    if ($1 ~ /^(alpha|omega|sigma|theta|tau|mu)/ && !(z2 < 4.5 ^ 2)) { print "differs:", $1; bad = 1 }
  }
  END { print "root mean square z:", sqrt(sum / n); exit bad || n != expected || n > 200 && !(sum / n < 1.5 ^ 2) }'

simulate() {
  nadir simulate biexponential --size "$1" --out curve --force --quiet
  nadir simulate ou --size 50 --out series --force --quiet
}
curve=(curve/measurements.csv --patients curve/patients.csv)
series=(series/measurements.csv --patients series/patients.csv)
study=("${curve[@]}" --unit g/dL --force --out study)

# for_each_model FUNCTION: calls it with a model and its options.
for_each_model() {
  for sampler in blocked nuts; do
    "$1" biexponential --sampler $sampler
    "$1" stein-fojo --sampler $sampler
  done
  "$1" biexponential --error combined
  "$1" biexponential --precision double
  "$1" ou
  "$1" ou-latent
}

fit_command() {
  local data=("${curve[@]}")
  [[ $1 != ou* ]] || data=("${series[@]}")
  fit=(nadir fit "$1" "${data[@]}" "${@:2}" --force)
}

agree_with_cpu() {
  fit_command "$@"
  step "fit $*" - "${fit[@]}" --device "$device" --out first
  step "  again" - "${fit[@]}" --device "$device" --out second
  step "  the two are identical" - cmp first/summary.csv second/summary.csv
  step "  on the CPU" - "${fit[@]}" --device cpu --seed 2 --out cpu
  step "  the posteriors agree" - awk -F, "$same_posterior" cpu/summary.csv first/summary.csv
}

calibrate() {
  step "calibrate $*" - nadir calibrate "$@" --simulations 1000 --device "$device" --force --out ranks
}

# So short a run does not converge (status 3); the sanitizer's own failure is status 9.
sanitize() {
  for tool in memcheck racecheck synccheck; do
    # shellcheck disable=SC2016
    step "$tool: $1" - bash -c '"$@" || [ $? = 3 ]' - compute-sanitizer --tool $tool \
      --error-exitcode 9 "${@:2}" --device "$device" --chains 2 --warmup 30 --draws 10
  done
}

sanitize_fit() {
  fit_command "$@"
  sanitize "fit $*" "${fit[@]}" --out fit
}

part_tests() {
  for program in "$(dirname "$(command -v nadir)")"/test_*; do
    step "${program##*/}" - env RC_PARAMS=seed=1 "$program"
  done
}

part_agreement() {
  agree_with_cpu biexponential --covariates all
  for_each_model agree_with_cpu
}

part_sizes() {
  for size in 3 229 1025 20000; do
    simulate $size
    step "fit of $size patients" - nadir fit biexponential "${curve[@]}" --device "$device" --force --out fit
  done
}

part_calibration() {
  calibrate biexponential --simulated-covariates 5
  for_each_model calibrate
}

part_sanitizer() {
  simulate 150 # more patients than a block has threads
  sanitize_fit biexponential --covariates all
  sanitize evaluate nadir evaluate "${study[@]}" --replicates 1 --landmarks 6
  for_each_model sanitize_fit
}

part_speed() {
  step "kernel benchmarks" - bench_kernels "--benchmark_filter=^${device/cpu/avx}"
  grep visit_gradients "$logs/$steps.log" || true
  step "  5e11 visit gradients a second" - grep -E \
    'single/even.*visit_gradients=([5-9][0-9]{2}(\.[0-9]*)?G|[0-9.]+T)/s' "$logs/$steps.log"
  local wide=("${study[@]}" --replicates 6 --landmarks 6 --models population --chains 256 --keep-draws)
  step "6 replicates x 256 chains" 2 nadir evaluate "${wide[@]}" --device "$device"
  step "  with NUTS" 5 nadir evaluate "${wide[@]}" --device "$device" --sampler nuts
  local paper=("${study[@]}" --covariates all --replicates 6)
  step "the paper's study, 228 fits" 5 nadir evaluate "${paper[@]}" --device "$device"
  step "  on all $(nproc) CPU cores" - nadir evaluate "${paper[@]}" --device cpu
}

# --device auto should be about as fast as the faster of the other two, at every size.
part_crossover() {
  for where in "$device" cpu auto; do
    step "one fit, --device $where" - nadir fit biexponential "${curve[@]}" --device "$where" --force --out fit
  done
  for fits in 16 48 64 128 512; do
    for where in "$device" cpu auto; do
      step "$fits fits, --device $where" - nadir evaluate "${study[@]}" --replicates $((fits / 4)) \
        --landmarks 3,6,9,12 --models population --device "$where"
    done
  done
}

part_numpyro() {
  # JAX would otherwise take most of the card's memory from nadir.
  # shellcheck disable=SC2086
  step "against NumPyro's vectorised chains" - env PYTHONPATH="$root" XLA_PYTHON_CLIENT_PREALLOCATE=false \
    python3 -m bench.peers.vectorised curve/measurements.csv --device "$device" --chains ${CHAINS:-64 256 1024}
  cat "$logs/$steps.log"
}

part_replicates() {
  step "1,000 replicates, 38,000 fits" 120 \
    nadir evaluate "${study[@]}" --covariates all --replicates 1000 --device "$device"
}

part_simulations() {
  step "10,000 calibration fits of 229 patients" 60 \
    nadir calibrate biexponential --size 229 --simulations 10000 --device "$device" --out ranks
}

simulate 229
# Without a usable GPU the tests would pass on the CPU alone, so stop here with nadir's message.
nadir fit ou "${series[@]}" --device "$device" --out probe --quiet || [ $? = 3 ]
[[ $device == cpu ]] || nvidia-smi --query-gpu=name,driver_version --format=csv,noheader || true
if [[ -d ${NADIR_SHARED:-}/data/myeloma_simulated ]]; then
  cp "$NADIR_SHARED"/data/myeloma_simulated/{measurements,patients}.csv curve
fi
"part_$part"
echo "$((steps - failures)) passed, $failures failed"
((failures == 0))
