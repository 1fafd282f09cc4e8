"""Checks the links of every Markdown page, and each mention of a page of the manual in any other file.

Run it from the repository's root. Web addresses are not checked.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

CODE_BLOCK = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"`[^`\n]*`")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")
MENTION = r"docs/[a-z0-9-]+\.md(#[a-z0-9-]+)?"
INDEX = Path("README.md")


def git(*arguments: str) -> list[str]:
    return subprocess.check_output(["git", *arguments], text=True).splitlines()


def prose(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives to a page's headings."""
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in HEADING.findall(prose(page))}


def links(page: Path) -> list[str]:
    return LINK.findall(CODE_SPAN.sub("", prose(page)))


def resolves(link: str, page: Path) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))


def problems() -> Iterator[str]:
    for page in map(Path, git("ls-files", "*.md")):
        yield from (f"{page}: {link} leads nowhere" for link in links(page) if not resolves(link, page))
    for line in git("grep", "-IoE", MENTION, "--", ":!*.md"):
        file, _, mention = line.rpartition(":")
        if not resolves(mention, INDEX):
            yield f"{file}: {mention} does not exist"
    listed = {link.partition("#")[0] for link in links(INDEX)}
    yield from (
        f"{INDEX} does not list {name}" for name in git("ls-files", "docs/*.md") if name not in listed
    )


if __name__ == "__main__":
    found = list(problems())
    print("\n".join([*found, f"{len(found)} bad links"]))
    sys.exit(1 if found else 0)
