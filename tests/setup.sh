#!/usr/bin/env bash
# How ./run installs a missing package, with stand-ins for id, sudo and apt-get.
set -euo pipefail

setup=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../cmake/setup.sh
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
export PATH=$work:$PATH setup user=1000

program() {
  { echo '#!/usr/bin/env bash' && cat; } >"$1"
  chmod +x "$1"
}

program id <<'END'
echo "$user"
END
program sudo <<'END'
echo -n 'sudo ' >>calls
exec "$@"
END
# The next update fails with what is in the file `trouble`.
program apt-get <<'END'
echo -n "$3, " >>calls
[[ $2 == DPkg::Lock::Timeout=-1 ]] || exit 100
[[ $3 == update && -f trouble ]] || exit 0
cat trouble >&2
rm trouble
exit 100
END
program needs_wool <<'END'
set -euo pipefail
source "$setup"
want wool false
install_missing
echo -n done >>calls
END

answering() {
  printf '%b' "$1" | script --quiet --return --command needs_wool /dev/null
}

# expect CALLS OUTPUT COMMAND...: OUTPUT is a pattern.
expect() {
  : >calls
  local output
  output=$("${@:3}" 2>&1 </dev/null) || true
  # shellcheck disable=SC2053
  [[ $(<calls) == "$1" && $output == $2 ]] && return
  printf 'Line %d made the calls "%s", and printed:\n%s\n' "${BASH_LINENO[0]}" "$(<calls)" "$output"
  exit 1
}

expect 'sudo update, sudo install, done' 'Installing*wool' needs_wool
expect 'sudo update, sudo install, done' '*Use sudo*wool\?*' answering 'y\n'
for refusal in 'n\n' '\n' '\004'; do
  expect '' '*Use sudo*Install these*wool*' answering "$refusal"
done
user=0 expect 'update, install, done' 'Installing*wool*' answering ''

echo 'E: Could not get lock /var/lib/apt/lists/lock. It is held by process 7' >trouble
expect 'sudo update, sudo update, sudo install, done' 'Installing*wool' needs_wool
echo 'E: Failed to fetch' >trouble
expect 'sudo update, sudo install, done' '*Failed to fetch' needs_wool
