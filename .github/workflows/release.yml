name: Release

on:
  push:
    tags: ['v[0-9]*']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: The tag is the crate's version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: mamba-org/setup-micromamba@v2
      - run: tests/run -- --include-ignored

  build:
    strategy:
      matrix:
        # scripts/install.sh chooses among these names.
        include:
          - {runner: ubuntu-latest, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-latest, target: x86_64-apple-darwin}
          - {runner: macos-latest, target: aarch64-apple-darwin}
          - {runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: |
          rustup target add "$TARGET"
          cargo build --profile dist --locked --target "$TARGET"
          mkdir dist
          cp "target/$TARGET/dist/crdlint$SUFFIX" "dist/crdlint-$TARGET$SUFFIX"
      - name: The binary finds the example's fault
        if: matrix.target != 'x86_64-apple-darwin'
        run: |
          status=0
          "dist/crdlint-$TARGET$SUFFIX" fixtures/example/new --against fixtures/example/old --format text || status=$?
          test "$status" = 1
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: [test, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          crdlint=./crdlint-x86_64-unknown-linux-musl
          chmod +x "$crdlint"
          "$crdlint" man >crdlint.1
          for shell in bash zsh fish; do "$crdlint" completions "$shell" >"crdlint.$shell"; done
          cp ../LICENSE .
          sha256sum crdlint* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
