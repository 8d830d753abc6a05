"""What the rounds need from anything that is timed."""

import ctypes
import os
import resource
from dataclasses import dataclass
from typing import Protocol

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


@dataclass(frozen=True)
class Measurement:
    samples_per_second: float
    peak_rss_bytes: int


class Contender(Protocol):
    def measure(self) -> Measurement:
        """Takes the warm-up steps, then times the workload's steps."""


def environment_with_threads(threads: int) -> dict[str, str]:
    return {**os.environ, "OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}


def keep_freed_memory() -> None:
    """As Retort does, which spares each batch its page faults."""
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def peak_rss_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * 1024
