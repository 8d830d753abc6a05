"""Writes own_models/: one teacher in each kind of file, a scripted student, and what PyTorch makes of them."""

import os
import re
import subprocess
import tempfile
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as f
from safetensors.torch import save_file
from torch import Tensor, nn
from torch._inductor import aoti_compile_and_package

FOLDER = Path(__file__).with_name("own_models")
BATCH = 8
TEMPERATURE = 2


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            *(nn.Conv2d(1, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
            *(nn.Conv2d(4, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8), nn.ReLU()),
        )
        self.dropout = nn.Dropout(0.3)
        self.fc = nn.Linear(128, 4)
        self.aux = nn.Linear(128, 4)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        features = self.features(images)
        flat = features.view(features.size(0), -1)
        return {"features": features, "logits": self.fc(self.dropout(flat)), "aux": self.aux(flat)}


class Result(NamedTuple):
    scores: Tensor
    steps: list[Tensor]


class Recurrent(nn.Module):
    """Has tied weights, a parameter that is not to train, and tensors that are neither parameters nor buffers."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(8, 8), nn.Linear(8, 8)
        self.second.weight = self.first.weight
        self.second.bias.requires_grad_(False)
        self.lstm = nn.LSTM(8, 4, batch_first=True)
        self.offset = torch.linspace(0, 1, 8)

    def forward(self, images: Tensor) -> Result:
        rows = self.second(self.first(images[:, 0] + self.offset))
        states = self.lstm(rows)[0]
        return Result(states[:, -1], [rows, states])


def stack() -> nn.Module:
    return nn.Sequential(
        OrderedDict(
            {
                "0": nn.Conv2d(1, 4, 3, stride=2, padding=1),
                "norm": nn.BatchNorm2d(4),
                "2": nn.LeakyReLU(0.2),
                "3": nn.MaxPool2d(2),
                "4": nn.Flatten(),
                "5": nn.Linear(16, 12),
                "6": nn.Hardswish(),
                "7": nn.Dropout(),
                "fc": nn.Linear(12, 4),
                "9": nn.ReLU6(),
            }
        )
    )


def snapshot(prefix: str, module: nn.Module) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor.clone() for name, tensor in module.state_dict().items()}


def compile_package(name: str, program: torch.export.ExportedProgram) -> None:
    """For any x86-64 CPU, and without what only a debugger needs."""
    with tempfile.TemporaryDirectory() as scratch:
        whole = aoti_compile_and_package(
            program, package_path=f"{scratch}/{name}", inductor_configs={"cpp.simdlen": 1, "cpp.march": "x86-64"}
        )
        with zipfile.ZipFile(whole) as source, zipfile.ZipFile(FOLDER / name, "w", zipfile.ZIP_DEFLATED) as target:
            for entry in source.namelist():
                file = Path(source.extract(entry, scratch))
                if file.suffix == ".so":
                    subprocess.run(["strip", file], check=True)
                elif file.suffix == ".cpp":
                    file.write_text(re.sub(r"(?m)^//.*\n", "", file.read_text()))
                target.write(file, entry)


def save_teacher(teacher: Net, inputs: Tensor) -> None:
    torch.jit.trace(teacher, inputs[:2], strict=False).save(FOLDER / "traced.pt")
    compile_package("fixed.pt2", torch.export.export(teacher, (inputs[:12],)))
    torch.export.save(torch.export.export(nn.ReLU(), (inputs[0, 0, 0].clone(),)), FOLDER / "exported.pt2")
    batch = torch.export.Dim("batch", max=6)
    compile_package("dynamic.pt2", torch.export.export(teacher, (inputs[:4],), dynamic_shapes=({0: batch},)))
    torch.jit.trace(Net(), inputs[:2], strict=False, check_trace=False).save(FOLDER / "traced_in_training.pt")


def distil(teacher: Net, student: Net, inputs: Tensor, labels: Tensor) -> None:
    student.features[1].requires_grad_(False).eval()
    student.dropout.eval()
    groups = [
        {"params": [*student.features.parameters(), *student.aux.parameters()]},
        {"params": student.fc.parameters(), "lr": 0.01},
    ]
    optimizer = torch.optim.SGD(groups, lr=0.05, momentum=0.9, weight_decay=0.05)
    for images, truth in list(zip(inputs.split(BATCH), labels.split(BATCH), strict=True)) * 2:
        own, wanted = student(images), teacher(images)
        soft = f.kl_div(
            f.log_softmax(own["logits"] / TEMPERATURE, 1), f.softmax(wanted["logits"] / TEMPERATURE, 1), reduction="sum"
        )
        loss = f.cross_entropy(own["logits"], truth) + soft * TEMPERATURE**2 / len(images)
        optimizer.zero_grad()
        torch.autograd.backward(loss + f.mse_loss(own["features"], wanted["features"]))
        optimizer.step()


def blank_local_paths() -> None:
    """Debug records name the folders that made a file. Their lengths must stay."""
    local = re.compile(rb"(/[\w.-]+)+(?=/lib/python)|/tmp/torchinductor_\w+")
    for file in FOLDER.glob("*.pt*"):
        with zipfile.ZipFile(file) as source:
            entries = [(entry, source.read(entry)) for entry in source.infolist()]
        with zipfile.ZipFile(file, "w") as target:
            for entry, content in entries:
                target.writestr(entry, local.sub(lambda path: b"/".ljust(len(path[0]), b"_"), content))


def main() -> None:
    torch.manual_seed(0)
    FOLDER.mkdir(exist_ok=True)
    os.chdir(FOLDER)
    # The last batch has one sample.
    inputs, labels = torch.randn(25, 1, 8, 8), torch.arange(25) % 4
    teacher, student, layers, recurrent = Net(), Net(), stack(), Recurrent()
    for model in (teacher, student, layers):
        model(inputs * 3 + 1)  # Moves the running statistics away from their defaults.
    save_teacher(teacher.requires_grad_(False).eval(), inputs)
    torch.jit.script(student).save("scripted.pt")
    torch.jit.script(recurrent).save("recurrent.pt")

    tensors = {"data.inputs": inputs, "data.labels": labels} | snapshot("stack", layers) | snapshot("student", student)
    with torch.no_grad():
        tensors["loss.stack"] = f.cross_entropy(layers.eval()(inputs), labels)
        tensors["loss.teacher"] = f.cross_entropy(teacher(inputs)["logits"], labels)
        tensors["loss.aux"] = f.cross_entropy(teacher(inputs)["aux"], labels)
        tensors["loss.recurrent"] = f.cross_entropy(recurrent(inputs).scores, labels)
    distil(teacher, student, inputs, labels)
    save_file(tensors | snapshot("trained", student), "expected.safetensors")
    blank_local_paths()


if __name__ == "__main__":
    main()
