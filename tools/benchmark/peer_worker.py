"""A peer's process: answers each line on standard input with one measurement."""

import json
import math
import os
import resource
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import SupportsFloat

import torch

from .contender import Measurement, peak_rss_bytes
from .cpu import has_bf16
from .workload import Workload


def set_up_torch(workload: Workload, rank: int = 0) -> None:
    torch.set_num_threads(workload.threads)
    torch.manual_seed(rank)
    if workload.device == "cuda":
        torch.cuda.set_device(rank)
        torch.backends.cudnn.benchmark = True


def start_training(name: str, workload: Workload, data_root: Path) -> Iterator[SupportsFloat]:
    """Each item is one optimizer step's loss. A peer imports only its own code, to keep its memory its own."""
    if name == "torchdistill":
        from . import torchdistill_peer

        return torchdistill_peer.train(workload, data_root)

    from . import pytorch_peer

    is_alone = name == "pytorch-student"
    in_fp32 = name == "pytorch-fp32" or (is_alone and not has_bf16(workload.device))
    dtype = torch.float32 if in_fp32 else torch.bfloat16
    own_work = replace(workload, teacher=None) if is_alone else workload
    return pytorch_peer.train(own_work, data_root, dtype, by_hand=name == "pytorch-graph")


def take_steps(training: Iterator[SupportsFloat], count: int) -> None:
    *_, last = islice(training, count)
    # Reading it also waits for a GPU to finish.
    if not math.isfinite(loss := float(last)):
        sys.exit(f"the loss became {loss}")


def measure(training: Iterator[SupportsFloat], workload: Workload) -> Measurement:
    # Also uses up the batches that loader processes prepared between rounds.
    take_steps(training, workload.warmup_steps)
    start = time.perf_counter()
    take_steps(training, workload.steps)
    seconds = time.perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return Measurement(workload.steps * workload.batch_size * workload.processes / seconds, peak_rss_bytes(usage))


def main() -> None:
    # Whatever a library prints must not be taken for a reply.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    name, workload_json, data_root, rank = sys.argv[1:]
    workload = Workload(**json.loads(workload_json))
    set_up_torch(workload, int(rank))
    if workload.processes > 1:
        torch.distributed.init_process_group(
            "nccl" if workload.device == "cuda" else "gloo",
            init_method=f"file://{data_root}/{name}",
            rank=int(rank),
            world_size=workload.processes,
        )
    training = start_training(name, workload, Path(data_root))
    take_steps(training, workload.warmup_steps)
    print("ready", file=replies)
    for _ in sys.stdin:
        print(json.dumps(asdict(measure(training, workload))), file=replies)


if __name__ == "__main__":
    main()
