"""Runs every ```sh block of the given pages from the repository's root, and fails if one does.

A ```diff block is an edit that the page asks its reader to make, so it is applied in its turn.
"""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

BLOCK = re.compile(r"^```(sh|diff)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# These take minutes. Other steps build the program and run the tests.
RUN_ELSEWHERE = ("cargo install", "cargo test", ".ci/run", "sameframe demo playroom")
# The program is built already, and a second build would take minutes too.
BUILD_AND_RUN = "cargo run --release --"


def script(language: str, block: str) -> str:
    if language == "diff":
        return f"patch -p0 --fuzz=0 --force <<'END'\n{block}END"
    lines = [line for line in block.splitlines() if not line.startswith(RUN_ELSEWHERE)]
    return "\n".join(lines).replace(BUILD_AND_RUN, "sameframe")


def failures(page: Path) -> int:
    """Runs one page's blocks in order, starting from an empty `out` folder."""
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()
    count = 0
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        ran = subprocess.run(
            ["bash", "-euc", script(language, block)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=1200,
            check=False,
        )
        if ran.returncode != 0:
            print(f"{page}: status {ran.returncode} from\n{block}{ran.stdout[-3000:]}")
            count += 1
    return count


if __name__ == "__main__":
    pages = [Path(name) for name in sys.argv[1:]]
    failed = 0
    for page in pages:
        start = time.monotonic()
        failed += failures(page)
        print(f"{page}: {time.monotonic() - start:.0f} s", flush=True)
    print(f"{len(pages)} pages, {failed} failing blocks")
    sys.exit(1 if failed else 0)
