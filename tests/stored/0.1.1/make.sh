#!/usr/bin/env bash
# Made results.tar.xz, from simulated data alone. Usage: make.sh PROGRAM, which is nadir 0.1.1.
# tests/oracles/test_stored.py checks that the current program opens all of it.
set -euo pipefail
program=$(realpath "$1")
archive=$(realpath "$(dirname "$0")")/results.tar.xz
[[ $("$program" --version) == "nadir 0.1.1" ]]
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# Runs as small as these may fall short, which is status 3.
nadir() { "$program" "$@" --quiet || [[ $? == 3 ]]; }

nadir simulate biexponential --size 24 --visits 14 --covariates 3 --out myeloma
nadir simulate biexponential --size 4 --visits 7 --covariates 3 --seed 2 --out new-myeloma
nadir simulate ou --size 12 --out leukaemia
nadir simulate cml --size 40 --years 3 --out cml
nadir simulate cml --size 3 --years 2 --seed 2 --out new-cml
myeloma=(myeloma/measurements.csv --patients myeloma/patients.csv --unit g/dL)

fit_and_predict() {
  local name=$1 model=$2
  shift 2
  nadir fit "$model" "${myeloma[@]}" "$@" --set report.patients=2 --out "$name"
  nadir predict "$name" new-myeloma/measurements.csv --patients new-myeloma/patients.csv \
    --unit g/dL --set predict.max_mcse=0.004 --set predict.pages=1 --out "$name-forecast"
}
fit_and_predict covariates biexponential --covariates all
fit_and_predict stein-fojo stein-fojo --error combined
fit_and_predict lognormal biexponential --error lognormal --detection-limit 0.01
fit_and_predict published biexponential --published
rm {covariates,stein-fojo,lognormal,published}/draws.nc
nadir fit biexponential "${myeloma[@]}" --draws 50 --set report.patients=2 --out unconverged

nadir fit ou leukaemia/measurements.csv --patients leukaemia/patients.csv --draws 100 --out ou
nadir fit ou-latent leukaemia/measurements.csv --draws 100 --out ou-latent
rm ou-latent/draws.nc
nadir recover ou leukaemia/measurements.csv --simulations 2 --out recover
nadir survival "${myeloma[@]}" --covariates all --out survival

cml() { echo "$1/measurements.csv --patients $1/patients.csv --dispensings $1/dispensings.csv --unit %"; }
read -ra old <<<"$(cml cml)"
read -ra new <<<"$(cml new-cml)"
nadir impute "${old[@]}" --out impute
nadir forecast "${old[@]}" --covariates age --inputs full --set forecast.folds=2 --out forecaster
nadir predict forecaster "${new[@]}" --out forecaster-forecast

printf '%s\n' 'Patient;Day;Type;ClinicalData;KMT2A-fusion detected;Leukemic Cells Detected at CR' \
  'A;0;Diagnosis;-;Yes;No' 'A;15;Longitudinal;mrd15;No;No' 'A;29;Longitudinal;MRD 2%;No;No' >samples.csv
nadir annotate samples.csv --out annotate

# Two shards and their merger, and the same run killed once it has saved some units.
long_run() {
  local name=$1 journal=$1-interrupted/nadir-unfinished/checkpoint/units.bin
  shift
  for shard in 1 2; do nadir "$@" --shard $shard/2 --out "$name-$shard"; done
  nadir merge "$name-1" "$name-2" --out "$name-merged"
  "$program" "$@" --quiet --threads 1 --set sampler.memory_mb=1 --out "$name-interrupted" &
  until [[ $(stat --format=%s "$journal" 2>/dev/null) -gt 100 ]]; do kill -0 $!; done
  kill $!
  wait $! || true
}
long_run evaluate evaluate "${myeloma[@]}" --covariates x01,x02 --replicates 4 --landmarks 4,8
long_run calibrate calibrate biexponential --simulations 8 --size 8 --visits 8
long_run calibrate-ou calibrate ou --simulations 8 --size 6

# `nadir report` draws these again, so checksums stand for them.
find . -name '*.html' -o -path '*/figures/*' | LC_ALL=C sort | xargs sha256sum >drawn.sha256
find . \( -name '*.html' -o -name figures \) -prune -exec rm -r {} +
tar --create --sort=name --owner=0 --group=0 --numeric-owner --mtime=@0 -- * | xz -9e >"$archive"
