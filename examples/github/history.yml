# Records the benchmarks of every commit on main in git notes, and publishes their history.
# Copy to .github/workflows/, set the variables and the step that installs tally, and under the
# repository's Settings, Pages, choose GitHub Actions as the source.
name: Benchmark history
on:
  push:
    branches: [main]
  workflow_dispatch:

# GitHub may drop a job that is waiting its turn. The next one measures the commits that it left.
concurrency: benchmark-history

env:
  BUILD: make bench
  BINARY: ./bench
  FLAGS: ''
  RECENT: 20 # how many commits back to look for some that have no figures

jobs:
  record:
    runs-on: ubuntu-24.04 # not ubuntu-latest, since each new compiler is a break in the charts
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          submodules: recursive

      - name: Install tally
        run: third_party/tally/dev install "$RUNNER_TEMP/tally"

      - name: Measure
        run: |
          export PATH="$RUNNER_TEMP/tally/bin:$PATH" PKG_CONFIG_PATH="$RUNNER_TEMP/tally/lib/pkgconfig"
          read -ra flags <<<"$FLAGS"
          base=$(git rev-list --first-parent --max-count "$RECENT" HEAD | tail -n 1)
          tally history "$base..HEAD" --fetch --build "$BUILD" "$BINARY" "${flags[@]}" --push \
            --format markdown >>"$GITHUB_STEP_SUMMARY"
          mkdir "$RUNNER_TEMP/site"
          tally history "${flags[@]}" --out "$RUNNER_TEMP/site/index.html"

      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site

  publish:
    needs: record
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
