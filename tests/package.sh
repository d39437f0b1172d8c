# shellcheck shell=bash
# Sourced by the suites that need the npm package. Cargo builds the addon once for all of them.
. tests/tools.sh
use_node 24

export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false npm_config_loglevel=error
# The tests' repositories must not depend on this machine's git settings.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1

build_package() {
  (cd bindings-node && npm ci && npm run build)
}

# bin TOOL ARGUMENT...: runs one of the package's development tools.
bin() {
  "$ROOT/bindings-node/node_modules/.bin/$1" "${@:2}"
}
ROOT=$PWD
