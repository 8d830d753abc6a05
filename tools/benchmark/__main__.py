"""Starts the contenders, measures them in turn and prints the report."""

import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from .contender import Contender, Measurement
from .dataset import unpack_for_torchvision
from .errors import BenchmarkError
from .options import Options, parse_options
from .peer_contender import PeerContender
from .report import format_report
from .retort_contender import RetortContender

RETORT_AMP = {"retort-fp32": "off", "retort-bf16": "bf16", "retort-alone": "auto"}


def start_contenders(options: Options, cleanup: ExitStack) -> dict[str, Contender]:
    alone = replace(options.workload, processes=1)
    contenders: dict[str, Contender] = {
        name: RetortContender(options.train, alone if name == "retort-alone" else options.workload, RETORT_AMP[name])
        for name in options.contenders
        if name in RETORT_AMP
    }
    peers = [name for name in options.contenders if name not in RETORT_AMP]
    if peers:
        data_root = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="retort-benchmark-")))
        unpack_for_torchvision(data_root)
        for name in peers:
            print(f"starting {name}", file=sys.stderr)
            contenders[name] = cleanup.enter_context(closing(PeerContender(name, options.workload, data_root)))
    return {name: contenders[name] for name in options.contenders}


def run_rounds(contenders: dict[str, Contender], rounds: int) -> dict[str, list[Measurement]]:
    results: dict[str, list[Measurement]] = {name: [] for name in contenders}
    order = list(contenders)
    for number in range(1, rounds + 1):
        for name in order:
            measurement = contenders[name].measure()
            results[name].append(measurement)
            print(f"round {number}/{rounds}: {name} {measurement.samples_per_second:.0f} samples/s", file=sys.stderr)
        # A machine that speeds up or slows down must not favour whoever goes first.
        order.reverse()
    return results


def main() -> None:
    options = parse_options()
    try:
        with ExitStack() as cleanup:
            results = run_rounds(start_contenders(options, cleanup), options.rounds)
    except BenchmarkError as error:
        sys.exit(f"benchmark: {error}")
    print(format_report(options.workload, options.rounds, results))


if __name__ == "__main__":
    main()
