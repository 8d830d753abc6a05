"""Checks C++ with clang-format and clang-tidy, Python with ruff and mypy, and scripts with shellcheck."""

import argparse
import math
import subprocess
import sys
from pathlib import Path

from . import tidy
from .project import ROOT, project_files

# PyTorch is not installed beside the linters, so to mypy its types are Any.
MYPY_WITHOUT_TORCH = [
    "--ignore-missing-imports",
    "--allow-subclassing-any",
    "--allow-untyped-decorators",
    "--no-warn-return-any",
    "--no-warn-unused-ignores",
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/lint.sh", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders; default: everything")
    parser.add_argument("--fix", action="store_true", help="first format the files and apply ruff's safe fixes")
    parser.add_argument("--no-tidy", action="store_true", help="skip clang-tidy, the only slow linter")
    parser.add_argument(
        "--budget", type=float, default=math.inf, metavar="SECONDS", help="after this, clang-tidy takes only new code"
    )
    parser.add_argument("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache-dir", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for path in arguments.paths:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is not a file or folder of this project")
    return arguments


def passes(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files], cwd=ROOT, check=False).returncode == 0


def main() -> int:
    arguments = parse_arguments()
    chosen = [path.resolve().relative_to(ROOT) for path in arguments.paths] or [Path()]
    files = [file for file in project_files() if any(file.is_relative_to(path) for path in chosen)]
    cpp = [file for file in files if file.suffix in {".cpp", ".h", ".cu"}]
    python = [file for file in files if file.suffix == ".py"]
    shell = [file for file in files if file.suffix == ".sh" or file == Path(".ci/run")]

    if arguments.fix:
        passes(["clang-format", "-i"], cpp)
        passes(["ruff", "check", "--fix-only", "--quiet"], python)
        passes(["ruff", "format", "--quiet"], python)

    results = {
        "clang-format": passes(["clang-format", "--dry-run", "--Werror"], cpp),
        "ruff check": passes(["ruff", "check", "--quiet"], python),
        "ruff format": passes(["ruff", "format", "--diff", "--quiet"], python),
        "mypy": passes(["mypy", "--no-error-summary", *MYPY_WITHOUT_TORCH], python),
        "shellcheck": passes(["shellcheck", "--external-sources", "--source-path=SCRIPTDIR:."], shell),
    }
    if cpp and not arguments.no_tidy:
        results["clang-tidy"] = tidy.passes(
            [file for file in cpp if file.suffix != ".cu"], arguments.build_dir, arguments.cache_dir, arguments.budget
        )

    failed = [name for name, passed in results.items() if not passed]
    counts = f"{len(cpp)} C++, {len(python)} Python and {len(shell)} shell files"
    print(f"lint: {', '.join(failed)} found faults in {counts}" if failed else f"lint: no faults in {counts}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
