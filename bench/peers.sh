#!/usr/bin/env bash
# Installs the peers in $NADIR_PEERS and times them beside nadir. See --help.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
export NADIR_PEERS=${NADIR_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/nadir/peers}
mkdir -p "$NADIR_PEERS"
NADIR_PEERS=$(cd "$NADIR_PEERS" && pwd)

install_python_peers() {
  python3 -m venv "$NADIR_PEERS/venv"
  "$NADIR_PEERS/venv/bin/pip" install --quiet --requirement "$root/bench/peers/requirements.txt"
  cp "$root/bench/peers/requirements.txt" "$NADIR_PEERS/requirements.txt"
}

install_cmdstan() {
  local conda stan=$NADIR_PEERS/stan
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "CmdStan is left out: it comes from conda-forge, which needs micromamba or conda." >&2
    return
  }
  [ -d "$stan" ] ||
    "$conda" create --yes --quiet --prefix "$stan" --override-channels --channel conda-forge cmdstan=2.39
  cat >>"$stan/bin/cmdstan/make/local" <<EOF
CXX=$(echo "$stan"/bin/*-conda-linux-gnu-g++)
CXXFLAGS+=-march=native -mtune=native
STAN_NO_RANGE_CHECKS=true
STANCFLAGS+=--O1
EOF
  # The first model also builds CmdStan's own objects with these flags.
  make --silent -C "$stan/bin/cmdstan" examples/bernoulli/bernoulli
  touch "$stan/ready"
}

type -P time >/dev/null || "$root/cmake/install-packages.sh" bench
cmp --silent "$root/bench/peers/requirements.txt" "$NADIR_PEERS/requirements.txt" || install_python_peers
[ -e "$NADIR_PEERS/stan/ready" ] || install_cmdstan
PYTHONPATH=$root exec "$NADIR_PEERS/venv/bin/python" -m bench.peers.compare "$@"
