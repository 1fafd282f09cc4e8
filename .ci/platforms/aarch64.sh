#!/usr/bin/env bash
# Builds the program for Linux on AArch64, where there is no recompiler, and runs it under qemu-user.
set -euo pipefail
cd "$(dirname "$0")/../.."
target=aarch64-unknown-linux-gnu
CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
  .ci/platforms/cargo.sh $target build --package sameframe --no-default-features --features cli
# An unoptimised interpreter under QEMU is slow, so this plays less.
DEMOS=tube PLAYROOM_TICKS=10 .ci/platforms/same-results.sh "${1:?usage: aarch64.sh NATIVE_SAMEFRAME}" \
  qemu-aarch64 -L /usr/aarch64-linux-gnu "$PWD/target/$target/debug/sameframe"
