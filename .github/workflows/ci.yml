name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  run:
    name: .ci/run ${{ matrix.steps }}
    strategy:
      fail-fast: false
      matrix:
        # With no step named, .ci/run runs its usual ones.
        steps: >-
          ${{ fromJSON(contains(fromJSON('["push", "pull_request"]'), github.event_name)
          && '["", "advisories"]' || '["postgres-versions", "advisories"]') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    # The steps install Debian's packages, some of which Ubuntu lacks.
    container:
      image: rust:1.95.0-bookworm
      # To reap the servers that tests kill, and for strace and the browsers.
      options: --init --cap-add SYS_PTRACE --shm-size 1g
    steps:
      - uses: actions/checkout@v5
        with:
          # The step `upgrade` builds the last release from the history.
          fetch-depth: 0
          persist-credentials: false
      - name: Install what the steps take for granted
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
          apt-get update -qq
          apt-get install -qq --yes jq python3-venv
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-version: 2.9.0-0
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run ${{ matrix.steps }}
