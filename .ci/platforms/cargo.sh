#!/usr/bin/env bash
# Cargo for another system: `cargo.sh TARGET COMMAND [ARGUMENT...]`.
#
# The standard library comes from rustup. Where rustup can add no targets, it is conda-forge's, or is built from
# conda-forge's copy of its source, and is kept in target/sysroots.
set -euo pipefail
target=$1 command=$2
shift 2
root=$(cd "$(dirname "$0")/../.." && pwd)
version=$(rustc --version | cut -d ' ' -f 2)
sysroots="$root/target/sysroots/$version"

# conda PACKAGE FOLDER
conda() {
  CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --no-deps -c conda-forge -p "$2" "$1=$version" >&2
}

# A check needs only the library's metadata, which is much quicker to make.
build_library() {
  local how=build kind=rlib library="$sysroots/source/lib/rustlib/src/rust/library"
  [ "$command" != check ] || how=check kind=rmeta
  [ -d "$library" ] || conda rust-src "$sysroots/source"
  RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Z force-unstable-if-unmarked --cap-lints allow' CARGO_INCREMENTAL=0 \
    cargo "$how" --quiet --manifest-path "$library/sysroot/Cargo.toml" --target "$target" --target-dir "$sysroot/build" \
    --release --config profile.release.opt-level=0
  mkdir -p "$sysroot/lib/rustlib/$target/lib"
  cp "$sysroot/build/$target/release/deps/"*."$kind" "$sysroot/lib/rustlib/$target/lib"
  cp "$sysroot/build/$target/release/deps/"*.rmeta "$sysroot/lib/rustlib/$target/lib"
  rm -rf "$sysroot/build"
}

settings=()
sysroot="$sysroots/$target"
[ "$command" != check ] || sysroot+=-check
if [ -e "$sysroot/ready" ] || ! { [ -d "$(rustc --print target-libdir --target "$target")" ] || timeout 300 rustup target add "$target" 2>/dev/null; }; then
  if [ ! -e "$sysroot/ready" ]; then
    command -v micromamba >/dev/null || { echo "\`rustup target add $target\` failed, and there is no micromamba" >&2; exit 1; }
    rm -rf "$sysroot"
    conda "rust-std-$target" "$sysroot" 2>/dev/null || build_library
    touch "$sysroot/ready"
  fi
  settings+=(--config "target.$target.rustflags=['--sysroot', '$sysroot']")
fi

# These builds start cold and run little, so they are not optimised.
settings+=(--config profile.dev.opt-level=0)
exec cargo "$command" "${settings[@]}" --target "$target" "$@"
