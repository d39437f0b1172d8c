# shellcheck shell=bash
# Sourced by the suites, from the repository's root: installs tools on demand.
set -euo pipefail

TOOLS=${KICKOFF_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kickoff-tools}
mkdir -p "$TOOLS"

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need_debian PACKAGE...
need_debian() {
  local package missing=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda NAME SPEC...: puts conda-forge's packages in $TOOLS/NAME.
need_conda() {
  local prefix=$TOOLS/$1
  shift
  [ "$(cat "$prefix/.specs" 2>/dev/null)" != "$*" ] || return 0
  command -v micromamba >/dev/null || { echo "This suite needs micromamba on PATH, to install: $*" >&2; exit 1; }
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null
  echo "$*" >"$prefix/.specs"
}

# use_node MAJOR: puts that Node first on PATH.
use_node() {
  need_conda "node-$1" "nodejs=$1"
  PATH=$TOOLS/node-$1/bin:$PATH
}

# What the Rust tests run beside git.
need_test_programs() {
  need_debian git-lfs openssh-client openssh-server procps bsdutils
}
