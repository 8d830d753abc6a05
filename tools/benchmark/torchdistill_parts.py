"""What torchdistill's recipes are made of."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .torchdistill_peer import term
from .workload import CIFAR_RESNETS, HOOKED_LAYERS

Config = dict[str, Any]


@dataclass(frozen=True)
class Layout:
    """What the teacher and the student share."""

    stem: tuple[str, ...]
    pool: str
    classifier: str
    stem_width: int
    widths: list[int]
    # Some wrappers save their heads here when an epoch ends.
    head_file: str

    @classmethod
    def of(cls, model: str, head_file: str) -> "Layout":
        _, (stem_width, *widths) = CIFAR_RESNETS[model]
        if model.endswith("x4"):
            return cls(("stem",), "head.0", "head.2", stem_width, widths, head_file)
        return cls(("conv1", "bn1", "relu"), "avgpool", "fc", stem_width, widths, head_file)

    @property
    def features(self) -> int:
        return self.widths[-1]


@dataclass(frozen=True)
class Recipe:
    terms: list[Config]
    teacher: Config = field(default_factory=dict)
    student: Config = field(default_factory=dict)
    dataset_wrapper: Config = field(default_factory=dict)


def hooks(*outputs: str, inputs: Iterable[str] = ()) -> Config:
    return {"forward_hook": {"input": list(inputs), "output": list(outputs)}}


def wrapper(key: str, **kwargs: object) -> Config:
    return {"auxiliary_model_wrapper": {"key": key, "kwargs": kwargs}}


def output_of(path: str) -> Config:
    return {"path": path, "io": "output"}


def inside(prefix: str, paths: Iterable[str] = HOOKED_LAYERS) -> list[str]:
    return [f"{prefix}.{path}" for path in paths]


def plain_term(key: str, student_path: str, target: Config) -> Config:
    given = {"input": {"is_from_teacher": False, "module_path": student_path, "io": "output"}, "target": target}
    return {**term(key), "criterion_wrapper": {"key": "SimpleLossWrapper", "kwargs": given}}


def labels() -> Config:
    return plain_term("CrossEntropyLoss", ".", {"uses_label": True})


def mse(student_path: str, teacher_path: str) -> Config:
    return plain_term("MSELoss", student_path, {"is_from_teacher": True, "module_path": teacher_path, "io": "output"})


def conv_reg(in_width: int, out_width: int, kernel_size: int, stride: int = 1, relu: bool = True) -> Config:
    widths = {"num_input_channels": in_width, "num_output_channels": out_width}
    window = {"kernel_size": kernel_size, "stride": stride, "padding": kernel_size // 2}
    return {"key": "ConvReg", "kwargs": {**widths, **window, "uses_relu": relu}}


def on_the_same(paths: Iterable[str], *terms: Config) -> Recipe:
    return Recipe(list(terms), hooks(*paths), hooks(*paths))
