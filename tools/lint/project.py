"""The project's files, and which headers each one includes."""

import re
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


def git(*arguments: str) -> list[str]:
    """The lines that a git command prints."""
    command = ["git", "-c", "core.quotePath=false", *arguments]
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()


@cache
def project_files() -> list[Path]:
    """Every file that git tracks or would track, relative to the root."""
    names = git("ls-files", "--cached", "--others", "--exclude-standard")
    return sorted({Path(name) for name in names if (ROOT / name).is_file()})


@cache
def direct_includes(file: Path) -> list[Path]:
    found = []
    for name in INCLUDE.findall((ROOT / file).read_text()):
        candidates = (ROOT / folder / name for folder in (file.parent, "framework", "."))
        if header := next((path for path in candidates if path.is_file()), None):
            found.append(header.resolve().relative_to(ROOT))
    return found


@cache
def with_includes(file: Path) -> frozenset[Path]:
    """The file and all the project's headers that it reaches."""
    reached, waiting = {file}, [file]
    while waiting:
        unseen = set(direct_includes(waiting.pop())) - reached
        reached |= unseen
        waiting += unseen
    return frozenset(reached)
