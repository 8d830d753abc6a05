"""Measures contenders in turn."""

import sys

from .contender import Contender, Measurement


def run_rounds(contenders: dict[str, Contender], rounds: int) -> dict[str, list[Measurement]]:
    results: dict[str, list[Measurement]] = {name: [] for name in contenders}
    order = list(contenders)
    for number in range(1, rounds + 1):
        for name in order:
            measurement = contenders[name].measure()
            results[name].append(measurement)
            print(f"round {number}/{rounds}: {name} {measurement.samples_per_second:.1f} samples/s", file=sys.stderr)
        # A machine that speeds up or slows down must not favour whoever goes first.
        order.reverse()
    return results
