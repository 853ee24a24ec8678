# For .github/workflows/. It builds ./parser, and replays the inputs and patterns of tests/corpus.
# Once a week it also hunts for new defects.
name: fuzzbudget
on:
  push:
  pull_request:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"

jobs:
  budget:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      FUZZ_FOR: 5m
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates make valgrind
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.FUZZBUDGET_REPOSITORY }}
          path: fuzzbudget
      - name: Install fuzzbudget
        run: |
          fuzzbudget/scripts/deps.sh install afl
          make -C fuzzbudget -j"$(nproc)" install PREFIX="$RUNNER_TEMP/tools"
          echo "$RUNNER_TEMP/tools/bin" >>"$GITHUB_PATH"
      - name: Build the parser
        run: make parser CC=afl-clang-fast CFLAGS="-O2 -g"
      - name: Replay the corpus
        run: fuzzbudget replay --quiet --known known-defects --budget parser.budget --junit replay.xml tests/corpus -- ./parser @@
      - name: Hunt
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: fuzzbudget fuzz --known known-defects --budget parser.budget -i tests/corpus -o campaign --duration "$FUZZ_FOR" -- ./parser @@
      # An artifact's files may not have colons in their names, and AFL++'s do.
      - name: Pack the results
        if: failure()
        run: tar -czf results.tar.gz --ignore-failed-read replay.xml campaign
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: fuzzbudget
          path: results.tar.gz
