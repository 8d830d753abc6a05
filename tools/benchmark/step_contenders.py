"""One method's step on the benchmark's work, in Retort and in torchdistill."""

import math
from itertools import count
from pathlib import Path
from typing import Any

import torch

from . import workload as work
from .contender import Measurement
from .peer_worker import measure
from .program import config_options
from .retort_contender import TimedRun, shipped_config, stage_length
from .shipped_methods import METHODS, Method, read_config
from .torchdistill_parts import Layout
from .torchdistill_peer import build_model, load_images, make_box, run_epochs, train_config
from .torchdistill_recipes import RECIPES

# The others' own losses are in their last stage.
DEFINING_STAGES = {"ab": "prepare", "fitnet": "prepare", "fsp": "prepare"}
TORCH_OPTIMIZERS = {"sgd": "SGD", "adam": "Adam"}


def defining_stage(method: Method) -> str:
    return DEFINING_STAGES.get(method.name, method.last_stage)


def model_types(method: Method, workload: work.Workload) -> dict[str, str]:
    """Models like the usual student become the workload's student, and all others its teacher."""
    assert workload.teacher is not None
    usual = read_config(METHODS / "base.yaml")["models"]["student"]["type"]
    models = method.config["models"]
    return {name: workload.student if model["type"] == usual else workload.teacher for name, model in models.items()}


def retort_step(train: Path, precision: str, method: Method, workload: work.Workload) -> TimedRun:
    stage = defining_stage(method)
    start = method.steps_before(stage) + workload.warmup_steps
    benchmark = read_config(shipped_config(workload))
    overrides = {
        **{key: benchmark[key] for key in ("cuda_graph", "cuda_kernels")},
        "amp": "bf16" if precision == "bf16" else "off",
        "device": workload.device,
        "log_every": math.gcd(start, workload.steps),
        "teacher_store": "off",
        "datasets.train": {**benchmark["datasets"]["train"], "holdout": None, "limit": None},
        **method.shortened(stage, stage_length(workload)),
        "datasets.val.transforms": [{"type": "resize", "size": work.CROP_SIZE}],
        f"stages.{next(iter(method.config['stages']))}.train.batch_size": workload.batch_size,
        **{f"models.{name}": {"type": model} for name, model in model_types(method, workload).items()},
        **{f"models.{name}.weights": "random" for name in method.loaded_runs},
    }
    command = [str(train), *config_options(method.path, overrides)]
    return TimedRun(command, workload.threads, range(start, start + workload.steps))


def torchdistill_optimizer(stage: dict[str, Any]) -> dict[str, Any]:
    # PyYAML takes 5e-4 for text.
    settings = {key: float(value) for key, value in stage["optimizer"].items() if key != "type"}
    key = TORCH_OPTIMIZERS[stage["optimizer"]["type"]]
    return {"key": key, "kwargs": settings, "max_grad_norm": stage.get("max_grad_norm")}


class TorchdistillStep:
    """It runs in this process, so that PyTorch is imported once for all methods."""

    def __init__(self, method: Method, workload: work.Workload, scratch: Path) -> None:
        recipe = RECIPES[method.name](Layout.of(workload.student, str(scratch / f"{method.name}.pt")))
        config = train_config(workload.batch_size, workload.loader_workers)
        config["train_data_loader"]["dataset_wrapper"] = recipe.dataset_wrapper
        config["teacher"] |= recipe.teacher
        config["student"] |= recipe.student
        config["optimizer"] = torchdistill_optimizer(method.config["stages"][defining_stage(method)])
        config["criterion"]["kwargs"]["sub_terms"] = dict(enumerate(recipe.terms))
        models = {name: build_model(model) for name, model in model_types(method, workload).items()}
        # Without statistics, a random teacher's features grow until some losses overflow.
        torch.optim.swa_utils.update_bn([torch.randn(8, 1, work.CROP_SIZE, work.CROP_SIZE)], models["teacher"])
        data = load_images(scratch, is_training=True)
        box = make_box(models["teacher"], models["student"], data, config, torch.device(workload.device))
        self._training = run_epochs(box, count())
        self._workload = workload

    def measure(self) -> Measurement:
        return measure(self._training, self._workload)
