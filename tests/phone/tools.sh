# shellcheck shell=bash
# Sourced by the phone suites and benchmarks, from the repository's root: their toolchains and their one build.
. tests/tools.sh
need_linux

TARGET=$(realpath -m "${CARGO_TARGET_DIR:-target}")

# Debian 12 has no Swift, so without one on PATH it comes from a Debian 13 tree.
need_swift() {
  local root=$TOOLS/swift mirror
  if has swift; then return; fi
  can_be_root || skip_suite "it needs swift on PATH, or root to run one in a chroot"
  if [ -f "$root/.complete" ]; then return; fi
  need_debian debootstrap debian-archive-keyring
  as_root apt-get update -qq
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [ -n "$mirror" ] || skip_suite "it needs swift on PATH, or Debian to install it from"
  as_root rm -rf --one-file-system "$root"
  as_root debootstrap --variant=minbase trixie "$root" "$mirror" >/dev/null
  in_swift 0:0 env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends swiftlang libc6-dev libstdc++-14-dev git >/dev/null
  as_root touch "$root/.complete"
}

# in_swift UID:GID COMMAND...: runs it in the Debian 13 tree, with this checkout at the same path.
in_swift() {
  mkdir -p "$TARGET/swift/home"
  # shellcheck disable=SC2016 # The inner shell expands them.
  as_root unshare --mount bash -ec '
    root=$1 checkout=$2 target=$3 user=$4
    shift 4
    for folder in /proc /dev "$checkout" "$target"; do
      mkdir -p "$root$folder"
      mount --rbind "$folder" "$root$folder"
    done
    exec chroot --userspec="$user" "$root" env -C "$checkout" HOME="$target/swift/home" "$@"' \
    - "$TOOLS/swift" "$PWD" "$TARGET" "$@"
}

need_kotlin() {
  need_debian libjna-java junit4
  command -v javac >/dev/null || need_debian default-jdk-headless
  need_conda kotlin --no-deps kotlin=2.3.20 ktlint=1.8.0
  # The compiler that React Native pins, and so the oldest that must be able to use the library.
  need_conda kotlin-2.1 --no-deps kotlin=2.1.20
}

# swift_run COMMAND...: runs it where Swift is.
swift_run() {
  if command -v swift >/dev/null; then "$@"; else in_swift "$(id -u):$(id -g)" "$@"; fi
}

# swift_package FOLDER VERB ARGUMENT...: SwiftPM, on a package that links the phone library.
swift_package() {
  local folder=$1 verb=$2
  shift 2
  # SwiftPM does not watch the library, and would keep programs that were linked with an older one.
  local scratch=$TARGET/swift/$folder library
  library=$scratch/libkickoff-$(cksum <"$TARGET/phone/libkickoff.a" | cut -d ' ' -f 1).a
  [ -f "$library" ] || { mkdir -p "$scratch" && rm -f "$scratch"/*.a && cp "$TARGET/phone/libkickoff.a" "$library"; }
  swift_run swift "$verb" --package-path "$folder" --scratch-path "$scratch" \
    -Xswiftc -warnings-as-errors -Xlinker "$library" "$@"
}

KOTLIN=$TOOLS/kotlin-2.1/libexec/kotlin
KOTLIN_PATH=$TARGET/kotlin/kickoff.jar:/usr/share/java/jna.jar:$KOTLIN/lib/kotlin-stdlib.jar

# kotlin_compile NAME SOURCE...: makes NAME.jar as an app would, and puts it on KOTLIN_PATH.
kotlin_compile() {
  local jar=$TARGET/kotlin/$1.jar
  shift
  rm -f "$jar"
  JAVA_OPTS="-Xmx2g -XX:TieredStopAtLevel=1" "${KOTLINC:-$KOTLIN/bin/kotlinc}" -Werror -no-stdlib \
    -language-version 2.1 -api-version 2.1 -cp "${KOTLIN_PATH//$jar:/}" -d "$jar" "$@"
  KOTLIN_PATH=$jar:${KOTLIN_PATH//$jar:/}
}

# The library, with the compiler and the versions of bindings-kotlin/build.gradle.kts.
kotlin_compile_library() {
  KOTLINC=$TOOLS/kotlin/libexec/kotlin/bin/kotlinc kotlin_compile kickoff bindings-kotlin/src/main/kotlin
}

# kotlin_run CLASS ARGUMENT...
kotlin_run() {
  LC_ALL=C.UTF-8 java -Djna.library.path="$TARGET/phone" -cp "$KOTLIN_PATH" "$@"
}

# samples LANGUAGE: the code blocks of its page of the manual, less their imports.
samples() {
  sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/p" "docs/$1.md" | grep -v -e '^```' -e '^import '
}

# check_example COMMAND...: runs an example against a real environment, whose project has lost its remote.
check_example() (
  # The same packages and features as the mcp suite, so that they share a build.
  cargo build --locked -p t3-kickoff -p kickoff-examples --features t3-kickoff/cli --bin kickoff --example environment
  world=$(mktemp -d "$TARGET/example.XXXXXX")
  trap 'rm -rf "$world"' EXIT
  export GIT_CONFIG_GLOBAL=$world/gitconfig GIT_CONFIG_NOSYSTEM=1
  printf '[user]\nname = Test\nemail = test@example.com\n' >"$GIT_CONFIG_GLOBAL"
  git init -q -b main "$world/remote"
  git -C "$world/remote" commit -q --allow-empty -m First
  git clone -q "$world/remote" "$world/project"
  rm -rf "$world/remote"

  unset T3CODE_THREAD_ID
  desk() { "$TARGET/debug/kickoff" --json --state-dir "$world/desk" --project "$world/project" "$@"; }
  printf "Written at the desk" | desk prompt set - >/dev/null
  desk library add "From the desk" - <<<"Review this" >/dev/null
  desk settings set branchPrefix '"me/"' --scope account >/dev/null

  "$@" "$world/phone" "$world/project" "$TARGET/debug/examples/environment" "$world/desk" >"$world/output"
  diff -u tests/phone/example.txt "$world/output"
  # What the phone was told is so, and the environment has the phone's edits.
  [ "$(git -C "$world/project" worktree list --porcelain | grep -c '^branch refs/heads/from-phone$')" = 1 ]
  [[ $(desk library list) == *"From the train"* && $(desk prompt show) == *"Interview me first"* ]]
  echo "The example ran as tests/phone/example.txt says."
)
