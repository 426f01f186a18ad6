#!/usr/bin/env bash
# Rewrites the lock files with uv. Pins stay as they are unless you pass `--upgrade`.
set -euo pipefail
cd "$(dirname "$0")/.."
flags=("$@")

lock() {
  local file=deploy/requirements-$1.txt
  uv pip compile --quiet --python-version 3.11 --no-header --no-annotate \
    --output-file "$file" "${flags[@]}" "${@:2}"
  # These follow from the build of torch that pip picks.
  grep -vE '^(nvidia-|cuda-|triton=)' "$file" >"$file.new"
  mv "$file.new" "$file"
}

lock dev pyproject.toml --extra dev --extra opensim --extra ros --extra ray --universal
