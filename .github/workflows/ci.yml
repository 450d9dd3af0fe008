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
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        step: [lint, fuzz, installs, integration, "15", "16", "17", "18", "19", assertions, valgrind, headers, sid, newest]
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the upgrade tests build the released commit
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      # Some tests make user namespaces, which Ubuntu denies to plain users.  Only the host can allow
      # them, so the job starts its container itself.  The other options let tests trace system calls.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: |
          docker run --rm --init --cap-add=SYS_PTRACE --security-opt=seccomp=unconfined --security-opt=apparmor=unconfined \
            --volume="$RUNNER_TEMP/bin/micromamba:/usr/local/bin/micromamba:ro" --volume="$PWD:/src" --workdir=/src \
            --env=STEP debian:12 sh -ec '
              apt-get update
              apt-get install -y --no-install-recommends ca-certificates git
              git config --global --add safe.directory "*"
              .ci/run "$STEP"'
        env:
          STEP: ${{ matrix.step }}
      - if: failure()
        run: sudo chown -R "$USER" .
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: logs-${{ matrix.step }}
          path: log/
          if-no-files-found: ignore
