name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # The oldest that the workspace supports. A newer clippy would deny warnings that nobody has seen.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  linux:
    runs-on: ubuntu-24.04
    # The tests drive Debian 12's apps. Ubuntu's Chromium is a snap, which cannot use a test's home.
    container:
      image: debian:12
      # The tests need orphans reaped, room for shared images, and namespaces for the apps' sandboxes.
      options: --init --shm-size 2g --privileged
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - name: Install what a checkout and Rust need
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates curl git npm python3-pip
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs |
            sh -s -- -y --profile minimal --default-toolchain "$RUSTUP_TOOLCHAIN" --component clippy,rustfmt
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Lint, cross-check for macOS, and test
        run: .ci/run
      - name: Self-test on a private desktop
        if: ${{ !cancelled() }}
        run: cargo run --locked -p deskhand -- selftest --out selftest
      - name: Keep the self-test's folder
        if: ${{ always() }}
        uses: actions/upload-artifact@v4
        with:
          name: selftest-linux
          path: selftest

  macos:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - name: Build
        id: build
        run: cargo build --locked -p deskhand
      # The images give Accessibility and Screen Recording to the runner. Deskhand.app has neither here, so the
      # service is opened from it once, and then starts with the runner's.
      - name: Doctor
        run: |
          mkdir selftest
          target/debug/deskhand doctor 2>&1 | tee selftest/doctor.txt
        shell: bash
      - name: Self-test on the desktop
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        timeout-minutes: 20
        run: target/debug/deskhand selftest --out selftest
      - name: Keep the self-test's folder
        if: ${{ always() && steps.build.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: selftest-${{ matrix.os }}
          path: selftest
      - name: Replay the self-test's recording
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: scripts/macos-replay selftest
      - name: Lint
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - name: Test
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: scripts/test
