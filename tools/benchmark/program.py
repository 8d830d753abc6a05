"""Runs Retort's programs."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .contender import environment_with_threads, peak_rss_bytes
from .errors import BenchmarkError

CONFIGS = Path(__file__).resolve().parents[2] / "configs"


def program_path(program: Path) -> Path:
    if not program.is_file() or not os.access(program, os.X_OK):
        raise BenchmarkError(f"{program} is not a program")
    return program.absolute()


def config_options(config: Path, overrides: Mapping[str, object]) -> list[str]:
    options = ["--config", str(config)]
    for key, value in overrides.items():
        options += ["--set", f"{key}={json.dumps(value)}"]
    return options


def run_program(command: list[str], threads: int) -> int:
    """Returns its peak resident size in bytes."""
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(command, env=environment_with_threads(threads), stdout=log, stderr=log) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log.seek(0)
            raise BenchmarkError(f"{' '.join(command)} exited with {process.returncode}:\n{log.read()}")
    return peak_rss_bytes(usage)
