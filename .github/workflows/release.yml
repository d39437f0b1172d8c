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
      - run: rustup update stable && rustup default stable && rustup target add "$TARGET"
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
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.target }}
          path: bindings-node/*.node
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
    steps:
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/download-artifact@v5
        with: { pattern: release-*, merge-multiple: true }
      - name: Publish the platform packages, and then the one that names them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          main=./t3-kickoff-${GITHUB_REF_NAME#v}.tgz
          [ -f "$main" ] || { echo "The tag is not the package's version." >&2; exit 1; }
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in ./t3-kickoff-[a-z]*.tgz "$main"; do npm publish "$package"; done
      - name: Release the command
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum kickoff-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag kickoff-*.tar.gz SHA256SUMS
