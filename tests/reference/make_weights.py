"""Writes the files in tests/reference/weights with PyTorch, safetensors and zipfile."""

import argparse
import io
import os
import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

FOLDER = Path(__file__).parent / "weights"


class RunsCode:
    """Makes a folder when Python unpickles it."""

    def __reduce__(self) -> tuple[object, ...]:
        return os.mkdir, ("made-by-a-pickle",)


def save(name: str, value: object, *, legacy: bool = False, protocol: int = 2) -> None:
    torch.save(value, FOLDER / name, pickle_protocol=protocol, _use_new_zipfile_serialization=not legacy)


def awkward_tensors() -> dict[str, torch.Tensor]:
    grid = torch.arange(12.0).reshape(3, 4)
    types = ["float16", "bfloat16", "float64", "complex64", "int64", "int32", "int16", "int8", "uint8", "bool"]
    return {name: torch.tensor([0, 1, 100]).to(getattr(torch, name)) for name in types} | {
        "grid": grid,
        "tied": grid,
        "transposed": grid.t(),
        "slice": grid[1:, 1::2],
        "expanded": grid[2].expand(2, 4),
        "parameter": nn.Parameter(grid + 1),
        "scalar": torch.tensor(2.5),
        "empty": torch.zeros(0, 3),
    }


def training_checkpoint(model: nn.Module, key: str) -> dict[str, object]:
    optimizer = torch.optim.SGD(model.parameters(), lr=0, momentum=0.9)
    model(torch.ones(2, 2)).sum().backward()
    optimizer.step()
    checkpoint: dict[str, object] = {
        "opt": optimizer.state_dict(),
        "args": argparse.Namespace(lr=0.1, data=Path("data"), tags={"a"}, seed=2**70, shift=-(2**40), raw=b"\xff"),
        "best": np.float64(0.5),
        "history": np.arange(3),
        "loss": torch.tensor(0.25),
        "hook": RunsCode(),
        key: model.state_dict(),
    }
    checkpoint["itself"] = checkpoint
    return checkpoint


def save_scripted(model: nn.Module) -> None:
    """Leaves out the archive's debug records, which hold local paths."""
    buffer = io.BytesIO()
    torch.jit.save(torch.jit.script(model), buffer)
    with zipfile.ZipFile(buffer) as whole, zipfile.ZipFile(FOLDER / "scripted.pt", "w") as archive:
        for name in whole.namelist():
            if not name.endswith("debug_pkl"):
                archive.writestr(zipfile.ZipInfo(name), whole.read(name))


def save_zip(name: str) -> None:
    with zipfile.ZipFile(FOLDER / name, "w") as archive:
        archive.writestr(zipfile.ZipInfo("stored"), "plain text")
        archive.writestr(zipfile.ZipInfo("deflated"), "abc" * 400_000, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("empty"), "", zipfile.ZIP_DEFLATED)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    torch.manual_seed(0)
    model = nn.Sequential(OrderedDict(fc=nn.Linear(2, 3), bn=nn.BatchNorm1d(3))).eval()
    state = model.state_dict()
    save_file(state, FOLDER / "model.safetensors")
    save("bare.pt", state)
    save("checkpoint.pt", training_checkpoint(model, "model"))
    save("checkpoint_legacy.pt", training_checkpoint(model, "state_dict"), legacy=True)
    save("checkpoint_protocol3.pt", training_checkpoint(model, "model_state_dict"), protocol=3)
    save("checkpoint_protocol4.pt", training_checkpoint(model, "net"), protocol=4, legacy=True)
    save("checkpoint_protocol5.pt", training_checkpoint(model, "model"), protocol=5)
    save("compiled.pt", {f"_orig_mod.{name}": tensor for name, tensor in state.items()})
    with mock.patch("torch.serialization.location_tag", return_value="cuda:1"):
        save("cuda_parallel_half.pt", {f"module.{name}": tensor.half() for name, tensor in state.items()})
    save("joint.pt", {"teacher": {"fc.weight": torch.ones(1)}, "student": state, "epoch": 3})

    awkward = awkward_tensors()
    save_file({name: t.detach().clone().contiguous() for name, t in awkward.items()}, FOLDER / "awkward.safetensors")
    save("awkward.pt", awkward)
    save("awkward_legacy.pt", awkward, legacy=True)

    save("module.pt", nn.Linear(1, 1))
    save("nested_module.pt", {"model": nn.Linear(1, 1), "loss": torch.ones(1)})
    save("sparse.pt", {"weight": torch.eye(2).to_sparse()})
    save("tensor.pt", torch.ones(1))
    save_scripted(nn.ReLU())
    (FOLDER / "plain.pkl").write_bytes(pickle.dumps({"a": 1}))

    save_zip("small.zip")
    with mock.patch("zipfile.ZIP64_LIMIT", 4):
        save_zip("zip64.zip")


if __name__ == "__main__":
    main()
