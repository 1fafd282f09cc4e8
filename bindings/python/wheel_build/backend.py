"""Maturin's build, with the `sameframe` program put into the package first."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin  # type: ignore[import-untyped]
from maturin import get_requires_for_build_wheel, prepare_metadata_for_build_wheel

__all__ = [
    "build_editable",
    "build_wheel",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

PACKAGE = Path(__file__).resolve().parents[1]


def build_program() -> Path:
    command = [
        "cargo",
        "build",
        "--release",
        "--locked",
        "-p",
        "sameframe",
        "--message-format=json-render-diagnostics",
    ]
    output = subprocess.run(command, cwd=PACKAGE.parents[1], check=True, stdout=subprocess.PIPE).stdout
    return next(Path(path) for line in output.splitlines() if (path := json.loads(line).get("executable")))


def bundle_program() -> None:
    program = Path(os.environ.get("SAMEFRAME_PROGRAM") or build_program())
    folder = PACKAGE / "python" / "sameframe" / "bin"
    folder.mkdir(exist_ok=True)
    shutil.copy(program, folder / f"sameframe{program.suffix}")


def build_wheel(*arguments: Any, **options: Any) -> str:
    bundle_program()
    return str(maturin.build_wheel(*arguments, **options))


def build_editable(*arguments: Any, **options: Any) -> str:
    bundle_program()
    return str(maturin.build_editable(*arguments, **options))
