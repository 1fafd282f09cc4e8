#!/usr/bin/env bash
# Builds the program for Windows on x86-64, and tests it under Wine.
set -euo pipefail
native=$(realpath "${1:?usage: windows.sh NATIVE_SAMEFRAME}")
cd "$(dirname "$0")/../.."
root=$PWD target=x86_64-pc-windows-msvc cc=x86_64-w64-mingw32-gcc
program="$root/target/$target/debug/sameframe.exe"
work=$(mktemp -d)

# Wine gets a folder of its own. Its installers and its debugger would wait for a click, and its desktop would keep
# open the output of whichever program started it.
export WINEPREFIX="$root/target/wine" WINEDEBUG=-all
export WINEDLLOVERRIDES='mscoree=;mshtml=;winedbg.exe=;winemenubuilder.exe=;explorer.exe='
export WINEPATH="Z:$(dirname "$program")" LC_ALL=C.UTF-8
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER="$root/.ci/platforms/link-msvc.sh"
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER=wine
trap 'wineserver --kill; rm -rf "$work"' EXIT
mkdir -p "$WINEPREFIX"
wineserver --persistent
wine wineboot >/dev/null 2>&1
missing="$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
[ -e "$missing" ] || $cc -shared -o "$missing" .ci/platforms/bcryptprimitives.c

# expect STATUS WORDS COMMAND...
expect() {
  local status=0
  "${@:3}" > "$work/said" 2>&1 || status=$?
  if [ "$status" != "$1" ] || ! grep -qF -- "$2" "$work/said"; then
    echo "wanted status $1 and \"$2\" from: ${*:3}; it gave $status and:"
    cat "$work/said"
    exit 1
  fi
  echo "passed: ${*:3}"
}

# These are the tests of comparing and of files, since the rest would take long without optimisation. A program under
# Wine cannot wait for Linux's compiler, so what needs `cc` is done below instead.
part_tests() {
  .ci/platforms/cargo.sh $target test --package sameframe --test it -- --skip init::the_c_skeleton \
    compare:: functions:: info:: init:: library:: limits:: outputs:: timing:: tube:: why::
}

part_processes() {
  .ci/platforms/cargo.sh $target test --package sameframe-process --package sameframe-code-cache --tests
}

part_results() {
  .ci/platforms/same-results.sh "$native" wine "$program"
}

part_header() {
  RUNNER=wine bindings/c/test.sh "$program" $cc -std=c99 -x c
}

# The command that `init` prints is run as printed, in a folder whose name needs quotes.
part_init() (
  mkdir "$work/my é games" && cd "$work/my é games"
  cp "$root/samples/tube/tube.bin" .
  expect 0 'gcc -o port.exe port.c' wine sameframe init tube.bin --language c --out 'my port'
  read -ra compare < <(grep 'sameframe compare' "$work/said")
  (cd 'my port' && $cc -o port.exe port.c && expect 1 'differs on tick' wine "${compare[@]}")
  expect 1 'differs on tick' wine sameframe compare 'my port/scenario.toml' --port '"./my port/port" "an argument"'
  cd 'my port'
  expect 1 'differs on tick' wine sameframe compare '*.toml' --port ./port --report NUL
  expect 2 'was not found' wine sameframe compare scenario.toml --port ./absent
  expect 2 'port.exe' wine sameframe compare scenario.toml --port ./port --save-requests port.exe
)

part_cores() (
  mkdir "$work/core" && cd "$work/core"
  $cc -shared -o tiny.dll "$root/crates/consoles/libretro/tests/tiny_core.c"
  printf d > game.tiny
  echo '4 right' > run.pad
  printf 'game = "game.tiny"\ninput = "run.pad"\n[fields]\nx = { at = "0x2", type = "u16" }\n' > a.toml
  # The core starts at the game's byte, 100, moves by 2, and prints on every frame.
  expect 0 'x = 108' wine sameframe run a.toml --core tiny.dll
  expect 2 'frame 3' wine sameframe run a.toml --core tiny.dll --core-option tiny_fault=crash
)

part_cache() (
  cd "$work"
  unset SAMEFRAME_CACHE
  local cache="$WINEPREFIX/drive_c/users/$(id -un)/AppData/Local/sameframe"
  rm -rf "$cache"
  cp -r "$root/samples/tube" .
  printf '[[start]]\nticks = 100\n' >> tube/tube.toml
  wine sameframe run tube/tube.toml --ticks 5 > first
  ls "$cache"/*.start
  wine sameframe run tube/tube.toml --ticks 5 | cmp - first
)

for part in ${PARTS:-tests processes results header init cores cache}; do
  echo "-- $part"
  "part_$part"
done
