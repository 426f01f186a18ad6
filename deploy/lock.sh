#!/usr/bin/env bash
# Rewrites the lock files with uv. Pins stay as they are unless you pass `--upgrade`.
set -euo pipefail
cd "$(dirname "$0")/.."
flags=(--quiet --python-version 3.11 --no-header --no-annotate "$@")

# lock NAME UNUSED ARGUMENTS...: UNUSED matches what is depended on, but never imported.
lock() {
  local file=deploy/requirements-$1.txt
  uv pip compile "${flags[@]}" --output-file "$file" "${@:3}"
  grep -vE "^($2)" "$file" >"$file.new"
  mv "$file.new" "$file"
}

# image NAME UNUSED PACKAGES ARGUMENTS...: fails unless a Jetson needs no compiler for it.
# The actuators' library pins a pendulum that has no wheel, but builds as plain Python.
image() {
  tr ' ' '\n' <<<"$3" | lock "$1" "$2" - --python-platform x86_64-manylinux_2_36 "${@:4}"
  uv pip compile "${flags[@]}" --no-deps --only-binary :all: --no-binary pendulum \
    --python-platform aarch64-manylinux_2_36 "deploy/requirements-$1.txt" >/dev/null
}

cuda='nvidia-|cuda-|triton=' # These follow from the build of torch that pip picks.
lock dev "$cuda" pyproject.toml --universal --extra dev --extra opensim --extra ros --extra ray

same=(--constraint deploy/requirements-dev.txt)
bus='pydantic pydantic-settings pyzmq redis'
speed='numba numpy safetensors'
edge="$bus $speed filterpy mcap scipy zstandard"
plots='contourpy|cycler|fonttools|kiwisolver|matplotlib|packaging|pillow|pyparsing|python-dateutil|six'
desk='aiohttp cryptography docker jinja2 mujoco-core pandas plotly pyarrow rich segno typer'
image edge "$plots" "$edge" "${same[@]}"
image tools "$cuda" "$edge $desk" "${same[@]}"
image trainer "$cuda" "$bus $speed torch" "${same[@]}"
image osl spidev "$bus typer opensourceleg[dephy,communication]==3.5.0 numpy<2"
