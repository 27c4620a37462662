#!/usr/bin/env bash
# Usage: place-site.sh BUILT_HTML PAGES_FOLDER [TAG]
# A tag gets a folder of its own, once and for good. Without one, replace all but those folders.
set -euo pipefail
built=$1 pages=$2 tag=${3:-}

if [ -z "$tag" ]; then
    find "$pages" -mindepth 1 -maxdepth 1 ! -name .git ! -name CNAME ! -name 'v[0-9]*' \
        -exec rm -rf {} +
    cp -R "$built/." "$pages"
elif [[ ! $tag =~ ^v[0-9][0-9A-Za-z.+-]*$ ]]; then
    echo "A release tag looks like v1.2.3; got $tag" >&2
    exit 2
elif [ -e "$pages/$tag" ]; then
    echo "$tag is already published, and stays as it is."
else
    cp -R "$built" "$pages/$tag"
fi
touch "$pages/.nojekyll"
