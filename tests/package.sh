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

# make_consumer FOLDER: fills it with tests/node, the docs' samples, and the package as `npm pack` makes it.
make_consumer() {
  local page
  (cd bindings-node && npm pack --pack-destination "$1")
  cp -R tests/node/. tests/cases/cases.json examples/effect/*.mts "$1"
  cp -R bindings-swift/src "$1/phone"
  for page in node client; do
    awk '/^```/ { inside = $0 == "```ts"; next } inside' "docs/$page.md" >"$1/$page-guide.mts"
  done
  (cd "$1" && npm ci --ignore-scripts && npm install --ignore-scripts --no-save ./t3-kickoff-*.tgz)
}

# bin TOOL ARGUMENT...: runs one of the package's development tools.
bin() {
  "$ROOT/bindings-node/node_modules/.bin/$1" "${@:2}"
}
ROOT=$PWD
