#!/usr/bin/env bash
# Installs whichever packages of the named groups in packages.txt are missing.
set -euo pipefail

list=$(dirname "$0")/packages.txt
mapfile -t packages < <(for group; do sed -n "s/^$group //p" "$list"; done | sort -u)
if ! command -v apt-get >/dev/null; then
  echo "Without apt-get, install the counterparts of these yourself: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
    grep -x installed >/dev/null || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

echo "Installing ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
