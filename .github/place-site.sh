#!/usr/bin/env bash
# Usage: place-site.sh BUILT_HTML PAGES_FOLDER [TAG]
# A tag gets a folder of its own, once and for good. Without one, replace all but those folders.
# The browser's Python is kept once, in runtimes/, for all the sites that use it.
set -euo pipefail
shopt -s nullglob
built=$1 pages=$2 tag=${3:-}

# Usage: place FOLDER WAY_UP, where WAY_UP leads from FOLDER/live/book-* to the top of the pages.
place() {
    mkdir -p "$1" "$pages/runtimes"
    cp -R "$built/." "$1"
    for runtime in "$1"/live/runtime-*; do
        name=$(basename "$runtime")
        [ -e "$pages/runtimes/$name" ] || cp -R "$runtime" "$pages/runtimes"
        rm -r "$runtime"
        for book in "$1"/live/book-*; do
            echo "export default \"$2/runtimes/$name/\";" >"$book/runtime.js"
        done
    done
}

if [ -z "$tag" ]; then
    find "$pages" -mindepth 1 -maxdepth 1 ! -name .git ! -name CNAME ! -name runtimes \
        ! -name 'v[0-9]*' -exec rm -rf {} +
    place "$pages" ../..
elif [[ ! $tag =~ ^v[0-9][0-9A-Za-z.+-]*$ ]]; then
    echo "A release tag looks like v1.2.3; got $tag" >&2
    exit 2
elif [ -e "$pages/$tag" ]; then
    echo "$tag is already published, and stays as it is."
else
    place "$pages/$tag" ../../..
fi

in_use=$(cat /dev/null "$pages"/{.,v[0-9]*}/live/book-*/runtime.js)
for runtime in "$pages"/runtimes/*; do
    [[ $in_use == *"/$(basename "$runtime")/"* ]] || rm -r "$runtime"
done
touch "$pages/.nojekyll"
