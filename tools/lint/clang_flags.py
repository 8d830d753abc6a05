"""Turns the build's GCC commands into flags for clang, with a precompiled header of clang's own."""

import fcntl
import hashlib
import json
import shlex
import subprocess
from pathlib import Path

# Most of a file's parsing time goes to these, and loading them precompiled takes next to none.
PRECOMPILED_HEADERS = [
    "ATen/ATen.h",
    "gmock/gmock.h",
    "spdlog/fmt/fmt.h",
    "spdlog/fmt/ranges.h",
    "filesystem",
    "fstream",
    "ranges",
]

# The build gives these to single targets. Fixed values let every file share flags, and checkouts share results.
PROJECT_MACROS = ['-DRETORT_VERSION="0"', "-DRETORT_HAS_DOWNLOADS=1", '-DRETORT_SOURCE_DIR="."', '-DRETORT_BIN_DIR="."']
PROJECT_MACROS += [f"-DRETORT_{name}=1" for name in ("HAS_JPEG", "HAS_PNG", "HAS_WEBP", "WRITES_IMAGES")]


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def library_flags(build_dir: Path) -> list[str]:
    """The standard library, include folders and macros that the build's commands use."""
    flags: dict[str, None] = {}
    for entry in json.loads((build_dir / "compile_commands.json").read_text()):
        words = iter(shlex.split(entry["command"]))
        compiler = next(words)
        for word in words:
            if word == "-isystem":
                flags[f"-isystem{next(words)}"] = None
            elif word.startswith("-D") and not word.startswith("-DRETORT_"):
                flags[word] = None

    gcc_dir = Path(output_of(compiler, "-print-libgcc-file-name")).parent.resolve()
    sysroot = Path(output_of(compiler, "-print-sysroot") or "/").resolve()
    return [
        "--no-default-config",
        "-std=c++23",
        f"--target={output_of(compiler, '-dumpmachine')}",
        f"--gcc-install-dir={gcc_dir}",
        f"--sysroot={sysroot}",
        *flags,
    ]


def precompiled_header(flags: list[str], cache_dir: Path) -> Path:
    text = "".join(f"#include <{name}>\n" for name in PRECOMPILED_HEADERS)
    key = hashlib.sha256(repr((text, flags, output_of("clang-22", "--version"))).encode()).hexdigest()[:12]
    header, compiled = cache_dir / f"{key}.h", cache_dir / f"{key}.pch"
    with (cache_dir / f"{key}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not compiled.exists():
            header.write_text(text)
            # Without timestamps, the result outlives a reinstall of the same libraries.
            options = ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
            subprocess.run(["clang-22", "-xc++-header", *flags, *options, header, "-o", compiled], check=True)
    return compiled


def clang_flags(build_dir: Path, cache_dir: Path) -> list[str]:
    """Flags for any file of the project, when run from its root."""
    flags = library_flags(build_dir)
    pch = precompiled_header(flags, cache_dir)
    return ["-xc++", *flags, "-include-pch", str(pch), "-Iframework", "-I.", *PROJECT_MACROS]
