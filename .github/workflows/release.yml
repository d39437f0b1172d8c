# Builds the addon and the command for every platform. A tag also publishes them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # zig links against musl, or against a glibc older than the runner's.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, zig: true }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04, zig: true }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, zig: true }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04, zig: true }
          - { target: x86_64-apple-darwin, runner: macos-15 }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: aarch64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      LIBZ_SYS_STATIC: "1"
      LIBGIT2_NO_PKG_CONFIG: "1"
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: rustup update --no-self-update stable && rustup default stable && rustup target add "$TARGET"
      - if: matrix.zig
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild ziglang
          echo "$RUNNER_TEMP/zig/bin" >>"$GITHUB_PATH"
      - name: Build the addon
        working-directory: bindings-node
        run: npm ci && npm run build:binary -- --target "$TARGET" ${{ matrix.zig && '--cross-compile' || '' }} -- --locked
      - name: Build the command
        run: |
          cargo ${{ matrix.zig && 'zigbuild' || 'build' }} --locked --release --target "$TARGET" -p t3-kickoff --features cli
          mkdir out
          cp LICENSE "target/$TARGET/release/kickoff${{ runner.os == 'Windows' && '.exe' || '' }}" out
          tar -czf "kickoff-$TARGET.tar.gz" -C out .
          # For npm, it takes the addon's name for this platform.
          for addon in bindings-node/*.node; do cp out/kickoff* "${addon%.node}.command"; done
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.target }}
          path: |
            bindings-node/*.node
            bindings-node/*.command
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.target }}
          path: kickoff-*.tar.gz
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/download-artifact@v5
        with: { pattern: addon-*, path: binaries, merge-multiple: true }
      - working-directory: bindings-node
        run: npm ci && npm run build && node scripts/assemble.mjs ../binaries ../packages
      - uses: actions/upload-artifact@v4
        with: { name: release-npm, path: packages/*.tgz, if-no-files-found: error }

  publish:
    if: github.event_name == 'push'
    needs: pack
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      # npm trusts this workflow by its identity, from npm 11.5.1 on, which comes with Node 24.
      id-token: write
    steps:
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/download-artifact@v5
        with: { pattern: release-*, merge-multiple: true }
      - name: Publish the platform packages, and then the one that names them
        run: |
          main=./t3-kickoff-${GITHUB_REF_NAME#v}.tgz
          [ -f "$main" ] || { echo "The tag is not the package's version." >&2; exit 1; }
          for package in ./t3-kickoff-[a-z]*.tgz "$main"; do
            # A version can be published once, so a second run of this job goes on where the first stopped.
            name=$(tar -xzOf "$package" package/package.json | jq -r '.name + "@" + .version')
            [ -n "$(npm view "$name" version 2>/dev/null)" ] || npm publish "$package"
          done
      - name: Release the command
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum kickoff-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag kickoff-*.tar.gz SHA256SUMS
