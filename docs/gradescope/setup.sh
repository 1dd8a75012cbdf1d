#!/bin/sh
# Gradescope runs this once, to build its image. Its own Python is too old, so uv brings another.
set -eu
source=$(dirname "$0")
python3 -m pip install --quiet --target "$source/uv" uv
uv="$source/uv/bin/uv"
"$uv" venv --quiet --python 3.12 "$source/environment"
"$uv" pip install --quiet --no-cache --compile-bytecode --python "$source/environment" \
    "$source"/cudalearn-*.whl
# Numba's cache is filled now, so that no student's time limit pays for it.
"$source/environment/bin/python" -c '
from cudalearn.exercises import catalogue, checking
for exercise in catalogue.all_exercises():
    checking.judge(exercise, exercise.solution[-1])'
