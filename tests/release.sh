# shellcheck shell=bash
# Usage: bash tests/release.sh FOLDER, once the npm package is built.
# Packs a release in FOLDER and installs it there. The main package must find the addon and the command in the platform's.
set -euo pipefail
mkdir -p "$1/binaries" "$1/user"

cargo build --locked -p t3-kickoff --features cli
command=${CARGO_TARGET_DIR:-target}/debug/kickoff$(node -p 'process.platform === "win32" ? ".exe" : ""')
for addon in bindings-node/*.node; do
  cp "$addon" "$1/binaries"
  cp "$command" "$1/binaries/$(basename "$addon" .node).command"
done
node bindings-node/scripts/assemble.mjs "$1/binaries" "$1/packed"

cd "$1/user"
npm install --offline --ignore-scripts --prefix . ../packed/*.tgz
[ -z "$(find node_modules/t3-kickoff -name '*.node')" ]
node -e 'assert.equal(require("t3-kickoff").prefill({ resolvedText: "a", draft: "b" }).text, "a\n\nb")'

unset T3CODE_HOME T3CODE_THREAD_ID
kickoff() { npx --offline --no -- t3-kickoff --state-dir ../state "$@"; }
git init -q -b main ../remote
git -C ../remote -c user.name=Test -c user.email=test@example.invalid commit -q --allow-empty -m First
git clone -q ../remote ../project
kickoff --project ../project new --branch from-npx
git -C ../project worktree list --porcelain | grep -x 'branch refs/heads/from-npx'

# The launcher passes on standard input and the exit status.
[[ $(kickoff library add Title - <<<"Some text") == Added* ]]
status=0
kickoff --no-such-option 2>/dev/null || status=$?
[ $status = 2 ]
