#!/bin/sh
# Runs the command with HEDDLE_FULL=1, and otherwise tells ctest that it is skipped.
[ "${HEDDLE_FULL:-}" = 1 ] || exit 77
exec "$@"
