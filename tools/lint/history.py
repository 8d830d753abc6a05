"""When each file last changed, and which changes count as new."""

import math
import subprocess
from pathlib import Path

from .project import git

# A fresh clone cannot tell which commits were linted before, so all of the last stretch of work counts as new.
NEW_FOR_SECONDS = 12 * 3600


def change_times() -> dict[Path, float]:
    """The time of each file's last commit; infinite for changes that are uncommitted or not pushed."""
    times: dict[Path, float] = {}
    for line in git("log", "--format=/%ct", "--name-only", "--no-renames"):
        if line.startswith("/"):
            commit_time = float(line[1:])
        elif line:
            times.setdefault(Path(line), commit_time)

    try:
        base = git("merge-base", "HEAD", "@{upstream}")[0]
    except subprocess.CalledProcessError:
        base = "HEAD"
    for name in git("diff", "--name-only", base) + git("ls-files", "--others", "--exclude-standard"):
        times[Path(name)] = math.inf
    return times


def new_since() -> float:
    return float(git("log", "-1", "--format=%ct")[0]) - NEW_FOR_SECONDS
