name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  step:
    name: ${{ matrix.step }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: debian:12
      # The tests trace system calls, and make network namespaces.
      options: --init --cap-add=SYS_PTRACE --security-opt=seccomp=unconfined --security-opt=apparmor=unconfined
    strategy:
      fail-fast: false
      matrix:
        step: [lint, fuzz, installs, integration, "15", "16", "17", "18", "19", sid]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the upgrade tests build the released commit
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory '*'
      - run: .ci/run "$STEP"
        env:
          STEP: ${{ matrix.step }}
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: logs-${{ matrix.step }}
          path: log/
          if-no-files-found: ignore
