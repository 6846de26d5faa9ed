# Sourced with a requirements file and a folder: puts a Python environment that has them on PATH.
# shellcheck shell=bash
if ! cmp -s "$1" "$2/requirements.txt"; then
  python3 -m venv --clear "$2"
  "$2/bin/pip" install --quiet --disable-pip-version-check --requirement "$1"
  cp "$1" "$2/requirements.txt"
fi
PATH="$PWD/$2/bin:$PATH"
