name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Let the tests record their own processes
        run: |
          scripts/install-packages "linux-tools-$(uname -r)"
          sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0
      - run: .ci/run
