"""Times a Python peer. Its process lives through all rounds, so that it compiles only once."""

import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from .contender import Measurement, environment_with_threads
from .errors import BenchmarkError
from .workload import Workload

# Keeping freed memory spares the tuned loop its page faults. torchdistill runs as installed.
TUNED_ALLOCATOR = {"GLIBC_TUNABLES": f"glibc.malloc.trim_threshold={2**32}:glibc.malloc.mmap_threshold={2**30}"}


class PeerContender:
    def __init__(self, name: str, workload: Workload, data_root: Path) -> None:
        self._name = name
        environment = environment_with_threads(workload.threads)
        if name != "torchdistill":
            environment |= TUNED_ALLOCATOR
        # DistributedDataParallel's processes meet through a file, and talk on loopback.
        environment |= {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
        worker = [
            sys.executable,
            "-m",
            f"{__package__}.peer_worker",
            name,
            json.dumps(asdict(workload)),
            str(data_root),
        ]
        self._processes = [
            subprocess.Popen(
                [*worker, str(rank)], env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
            )
            for rank in range(workload.processes)
        ]
        # Nothing may be timed while a peer is still compiling.
        self._read_replies()

    def measure(self) -> Measurement:
        for process in self._processes:
            assert process.stdin is not None
            with suppress(BrokenPipeError):  # The missing reply reports a dead worker.
                process.stdin.write(b"measure\n")
        return Measurement(**json.loads(self._read_replies()[0]))

    def close(self) -> None:
        for process in self._processes:
            process.communicate()

    def _read_replies(self) -> list[bytes]:
        return [self._read_reply(process) for process in self._processes]

    def _read_reply(self, process: subprocess.Popen[bytes]) -> bytes:
        assert process.stdout is not None
        reply: bytes = process.stdout.readline()
        if not reply:
            raise BenchmarkError(f"{self._name} exited with {process.wait()}")
        return reply
