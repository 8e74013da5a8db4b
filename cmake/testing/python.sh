#!/bin/sh
# Usage: python.sh 'MODULE...' SCRIPT [ARGS...]
# Runs the script with the first Python that has the modules: the one on the path, or the system's.
modules=$1
shift
has_modules='import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1].split())))'
for python in python3 /usr/bin/python3; do
  if "$python" -c "$has_modules" "$modules" 2>/dev/null; then exec "$python" -B "$@"; fi
done
echo "Skipped: no python3 has all of these modules: $modules" >&2
exit 77
