"""Starts the contenders, measures them in turn and prints the report."""

import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from .contender import Contender
from .dataset import unpack_for_torchvision
from .errors import BenchmarkError
from .options import Options, parse_options
from .peer_contender import PeerContender
from .photo_folder import lay_out_photos
from .report import format_report
from .retort_contender import prepare_retort
from .rounds import run_rounds
from .workload import STUDENTS_AT_ONCE


def start_retort(name: str, options: Options, scratch: Path) -> Contender:
    return prepare_retort(
        options.train,
        replace(options.workload, processes=1) if name == "retort-alone" else options.workload,
        scratch,
        amp={"retort-fp32": "off", "retort-bf16": "bf16"}.get(name, "auto"),
        students=STUDENTS_AT_ONCE if name == "retort-students" else 1,
        store=scratch / "store" if name == "retort-stored" else None,
    )


def start_contenders(options: Options, cleanup: ExitStack) -> dict[str, Contender]:
    scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="retort-benchmark-")))
    if options.workload.is_on_photos:
        lay_out_photos(scratch, options.jpegs)
    else:
        unpack_for_torchvision(scratch)
    contenders: dict[str, Contender] = {}
    for name in options.contenders:
        print(f"starting {name}", file=sys.stderr)
        if name.startswith("retort"):
            contenders[name] = start_retort(name, options, scratch)
        else:
            contenders[name] = cleanup.enter_context(closing(PeerContender(name, options.workload, scratch)))
    return contenders


def main() -> None:
    options = parse_options()
    try:
        with ExitStack() as cleanup:
            results = run_rounds(start_contenders(options, cleanup), options.rounds)
    except BenchmarkError as error:
        sys.exit(f"benchmark: {error}")
    print(format_report(options, results))


if __name__ == "__main__":
    main()
