# shellcheck shell=bash
# Sourced by the suites, from the repository's root: installs tools on demand, and reports what cannot run here.
#
# A `try_` function fails if it cannot install. A `need_` function then ends the suite, as not run.
set -euo pipefail

TOOLS=${KICKOFF_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kickoff-tools}
mkdir -p "$TOOLS"

# not_run WHAT WHY: reports a part of this suite that is left out.
not_run() {
  echo "${KICKOFF_SUITE:-$0}: $1: $2" | tee -a "${KICKOFF_NOT_RUN:-/dev/null}" >&2
}

# skip_suite WHY: ends this suite. tests/run knows the status.
skip_suite() {
  not_run "the suite" "$1"
  exit 77
}

has() {
  command -v "$1" >/dev/null
}

need_linux() {
  [ "$(uname)" = Linux ] || skip_suite "it runs on Linux only"
}

can_be_root() {
  [ "$(id -u)" = 0 ] || sudo -n true 2>/dev/null
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

# try_debian PACKAGE...
try_debian() {
  local package missing=()
  has dpkg-query || return 1
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  can_be_root && as_root apt-get update -qq &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_debian() {
  try_debian "$@" || skip_suite "it needs these Debian packages, and could not install them: $*"
}

# try_conda NAME SPEC...: puts conda-forge's packages in $TOOLS/NAME.
try_conda() {
  local prefix=$TOOLS/$1
  shift
  [ "$(cat "$prefix/.specs" 2>/dev/null)" != "$*" ] || return 0
  has micromamba && rm -rf "$prefix" &&
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null &&
    echo "$*" >"$prefix/.specs"
}

need_conda() {
  try_conda "$@" || skip_suite "it needs micromamba, to install from conda-forge: ${*:2}"
}

# try_program NAME: the program is on PATH, from the machine or else from conda-forge's package of that name.
try_program() {
  has "$1" || { try_conda "$1" "$1" && PATH=$PATH:$TOOLS/$1/bin; }
}

node_major() {
  node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0
}

# try_node MAJOR: puts that Node first on PATH.
try_node() {
  [ "$(node_major)" = "$1" ] || { try_conda "node-$1" "nodejs=$1" && PATH=$TOOLS/node-$1/bin:$PATH; }
}

# use_node MAJOR: that Node, or else the machine's own if Kickoff supports it.
use_node() {
  try_node "$1" && return
  [ "$(node_major)" -ge 20 ] || skip_suite "it needs Node 20 or newer, or micromamba to install it"
  not_run "the tests on Node $1" "it could not be installed, so they ran on Node $(node_major)"
}

# What the Rust tests run beside git. A test that lacks its program reports that itself.
need_test_programs() {
  try_debian git-lfs git-crypt openssh-client openssh-server procps bsdutils zsh fish || true
}

# Whether this user can have a mount namespace, in which they are root.
has_namespaces() {
  unshare --map-root-user --mount true 2>/dev/null
}
