"""Runs clang-tidy: newest changes first, within a time budget, and never twice on the same content."""

import hashlib
import math
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import history
from .clang_flags import clang_flags
from .project import ROOT, project_files, with_includes

DIAGNOSTIC_START = re.compile(r"^(?=\S+:\d+:\d+: (?:warning|error): )", re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """A file that clang-tidy parses, which checks the headers that it includes as well."""

    file: Path
    required: bool


def unit_for(file: Path, sources: list[Path]) -> Path:
    """The file whose parsing checks `file`: for a header its own source, or any that includes it, or itself."""
    includers = [source for source in sources if file in with_includes(source)]
    own_source = file.with_suffix(".cpp")
    return own_source if own_source in includers else next(iter(includers), file)


def plan(files: list[Path]) -> list[Unit]:
    """The units that cover the files: those with new code first, then by the last change that they can see."""
    sources = [file for file in project_files() if file.suffix == ".cpp"]
    sources.sort(key=lambda source: source not in files)
    unit_of = {file: unit_for(file, sources) for file in files}
    times, new_since = history.change_times(), history.new_since()
    required = {unit for file, unit in unit_of.items() if times.get(file, math.inf) >= new_since}

    def urgency(file: Path) -> tuple[bool, float, Path]:
        return file not in required, -max(times.get(path, math.inf) for path in with_includes(file)), file

    return [Unit(file, file in required) for file in sorted(set(unit_of.values()), key=urgency)]


def content_key(file: Path, flags: list[str]) -> str:
    digest = hashlib.sha256(repr(flags).encode())
    configs = [folder / ".clang-tidy" for folder in file.parents if (ROOT / folder / ".clang-tidy").exists()]
    for path in [file, *configs, *sorted(with_includes(file))]:
        digest.update(repr((str(path), (ROOT / path).read_bytes())).encode())
    return digest.hexdigest()


def run_clang_tidy(file: Path, flags: list[str]) -> str:
    """The faults in a unit as text with relative paths, empty if there are none."""
    command = ["clang-tidy", "--quiet", str(file), "--", *flags, "-w"]
    result = subprocess.run(command, cwd=ROOT, check=False, capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    output = re.sub(rf"^({re.escape(str(ROOT))}/)?(\./)?", "", result.stdout, flags=re.MULTILINE)
    return output or f"{file}: clang-tidy failed with status {result.returncode}\n{result.stderr}"


def is_elsewhere(diagnostic: str, files: list[Path]) -> bool:
    """Whether this is a finding in a header that was not asked about. Compile errors always count."""
    location = Path(diagnostic.partition(":")[0])
    return "[clang-diagnostic-error" not in diagnostic and location not in files and location in project_files()


def passes(files: list[Path], build_dir: Path, cache_dir: Path, budget_seconds: float) -> bool:
    deadline = time.monotonic() + budget_seconds
    clean_dir = cache_dir / "clean"
    clean_dir.mkdir(parents=True, exist_ok=True)
    flags = clang_flags(build_dir, cache_dir)
    units = plan(files)
    keys = {unit: content_key(unit.file, flags) for unit in units}
    pending = [unit for unit in units if not (clean_dir / keys[unit]).exists()]

    def check(unit: Unit) -> str | None:
        if not unit.required and time.monotonic() > deadline:
            return None
        output = run_clang_tidy(unit.file, flags)
        if not output and content_key(unit.file, flags) == keys[unit]:  # It may have been edited meanwhile.
            (clean_dir / keys[unit]).touch()
        return output

    left: list[Path] = []
    faults: set[str] = set()
    jobs = int(os.environ.get("RETORT_JOBS") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        for unit, output in zip(pending, pool.map(check, pending), strict=True):
            if output is None:
                left.append(unit.file)
                continue
            for diagnostic in filter(None, DIAGNOSTIC_START.split(output)):
                headline = diagnostic.partition("\n")[0]
                if headline not in faults and not is_elsewhere(diagnostic, files):
                    faults.add(headline)
                    print(diagnostic, end="", flush=True)

    checked, unchanged = len(pending) - len(left), len(units) - len(pending)
    print(f"clang-tidy: {checked} files checked, {unchanged} unchanged since they passed, {len(faults)} faults")
    if left:
        print(f"clang-tidy: out of time; {len(left)} older files are left for a later run:", *left, sep="\n  ")
    return not faults
