# Keeps the newest site and every release on the branch gh-pages, which deploy.yml then serves.
name: Build the book

on:
  push:
    branches: [main]
    tags: ["v[0-9]*"]

permissions:
  contents: write

# One queue for each ref, so that a push to main can never cancel a waiting release.
concurrency:
  group: pages-${{ github.ref }}

jobs:
  build:
    runs-on: ubuntu-latest
    env:
      # A commit may have several tags; the figures must cite the one that is being published.
      DRIFTBOOK_RELEASE: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: make book
      # Without its runtime the book still builds, but a release could never gain it later.
      - name: Require the live figures
        run: ls _build/html/live/book-*/driftbook.zip
      - name: Push the site to gh-pages
        run: |
          pages="$RUNNER_TEMP/pages"
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          git worktree add --orphan -b gh-pages "$pages"
          # The push is never forced. If another deploy came first, start again from its result.
          for _ in 1 2 3; do
            if git -C "$pages" fetch origin gh-pages; then
              git -C "$pages" reset --hard FETCH_HEAD
            fi
            .github/place-site.sh _build/html "$pages" "$DRIFTBOOK_RELEASE"
            git -C "$pages" add --all
            git -C "$pages" commit --quiet --allow-empty --message "Publish $GITHUB_SHA"
            git -C "$pages" push origin gh-pages && exit 0
          done
          exit 1
