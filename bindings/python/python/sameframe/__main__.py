"""The `sameframe` command, which hands over to the program that the package carries."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def main() -> None:
    program = shutil.which("sameframe", path=Path(__file__).parent / "bin")
    if program is None:
        print("This package was built without the sameframe program. Install it with pip.", file=sys.stderr)
        sys.exit(2)
    command = [program, *sys.argv[1:]]
    # On Windows, exec starts a new process and does not wait for it.
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(program, command)


if __name__ == "__main__":
    main()
