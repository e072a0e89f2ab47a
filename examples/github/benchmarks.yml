# Fails a pull request that makes a benchmark worse, and says why in a comment.
# Copy to .github/workflows/, and set the three variables and the step that installs tally.
name: Benchmarks
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: benchmarks-${{ github.event.pull_request.number }}
  cancel-in-progress: true

# The job is red whenever the two sides could not be compared: the base does not build, or a
# benchmark was renamed or removed. With `--keep bench` among the flags, both sides are measured with
# the pull request's copy of that folder, so that new and renamed benchmarks are compared too.
env:
  BUILD: make bench
  BINARY: ./bench
  FLAGS: --undecided fail

jobs:
  compare:
    runs-on: ubuntu-latest
    steps:
      # This checks out the pull request merged into its base branch, and that merge's parents.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          submodules: recursive

      - name: Install tally
        run: third_party/tally/dev install "$RUNNER_TEMP/tally"

      # The merge's first parent differs from it by this pull request alone. The event's base.sha may
      # be older, and would charge it with what others have merged since.
      - name: Compare
        id: compare
        run: |
          export PATH="$RUNNER_TEMP/tally/bin:$PATH" PKG_CONFIG_PATH="$RUNNER_TEMP/tally/lib/pkgconfig"
          read -ra flags <<<"$FLAGS"
          status=0
          tally ab --git 'HEAD^1..HEAD' --build "$BUILD" "$BINARY" "${flags[@]}" \
            --format markdown >"$RUNNER_TEMP/verdict.md" || status=$?
          if [ ! -s "$RUNNER_TEMP/verdict.md" ]; then
            echo "### ❌ The benchmarks could not be compared. See the job's log." >"$RUNNER_TEMP/verdict.md"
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

      # A maintainer accepts a red verdict by giving the pull request this label.
      - name: Gate
        if: ${{ !contains(github.event.pull_request.labels.*.name, 'benchmarks-accepted') }}
        env:
          STATUS: ${{ steps.compare.outputs.status }}
        run: exit "$STATUS"
