# Copy to .github/workflows/, and set the three variables and the step that installs tally.
name: Benchmarks
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: benchmarks-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  BUILD: make bench
  BINARY: ./bench
  FLAGS: --allow-empty

jobs:
  compare:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: recursive

      - name: Install tally
        run: third_party/tally/dev install "$RUNNER_TEMP/tally"

      - name: Compare
        id: compare
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          export PATH="$RUNNER_TEMP/tally/bin:$PATH" PKG_CONFIG_PATH="$RUNNER_TEMP/tally/lib/pkgconfig"
          git fetch --quiet --depth 1 --no-recurse-submodules origin "$BASE"
          read -ra flags <<<"$FLAGS"
          status=0
          tally ab --git "$BASE..HEAD" --build "$BUILD" "$BINARY" "${flags[@]}" \
            --format markdown >"$RUNNER_TEMP/verdict.md" || status=$?
          if [ ! -s "$RUNNER_TEMP/verdict.md" ]; then
            echo "The benchmarks could not be compared. See the job's log." >"$RUNNER_TEMP/verdict.md"
          fi
          cat "$RUNNER_TEMP/verdict.md" >>"$GITHUB_STEP_SUMMARY"
          echo "status=$status" >>"$GITHUB_OUTPUT"

      # A fork's token cannot comment, so there the step summary has to do.
      - name: Comment
        if: github.event.pull_request.head.repo.full_name == github.repository
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          { echo '<!-- tally -->'; cat "$RUNNER_TEMP/verdict.md"; } >"$RUNNER_TEMP/comment.md"
          ids=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.type == "Bot" and (.body | startswith("<!-- tally -->"))) | .id')
          if [ -n "$ids" ]; then
            gh api --silent -X PATCH "$issues/comments/${ids%%$'\n'*}" -F "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent -X POST "$issues/$NUMBER/comments" -F "body=@$RUNNER_TEMP/comment.md"
          fi

      - name: Gate
        env:
          STATUS: ${{ steps.compare.outputs.status }}
        run: exit "$STATUS"
