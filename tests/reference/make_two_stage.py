"""Writes two_stage.safetensors: the start and the end of a hint stage and a distillation stage in PyTorch."""

from collections import OrderedDict
from pathlib import Path

import torch
import torch.nn.functional as f
from safetensors.torch import save_file
from torch import Tensor, nn

BATCH = 8
TEMPERATURE = 4


class ConvNet(nn.Module):
    def __init__(self, first: int, second: int) -> None:
        super().__init__()
        self.features = nn.Sequential(self.block(3, first), self.block(first, second))
        self.fc = nn.Linear(second * 4, 5)

    @staticmethod
    def block(inputs: int, outputs: int) -> nn.Module:
        conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        return nn.Sequential(OrderedDict(conv=conv, bn=nn.BatchNorm2d(outputs), relu=nn.ReLU(), pool=nn.MaxPool2d(2)))

    def forward(self, images: Tensor) -> Tensor:
        scores: Tensor = self.fc(self.features(images).flatten(1))
        return scores


def snapshot(prefix: str, module: nn.Module) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor.clone() for name, tensor in module.state_dict().items()}


def hint(teacher: ConvNet, student: ConvNet, regressor: nn.Module, inputs: Tensor) -> list[float]:
    optimizer = torch.optim.Adam([*student.features[0].parameters(), *regressor.parameters()], lr=1e-2)
    losses = []
    for images in inputs.split(BATCH) * 2:
        loss = f.mse_loss(regressor(student.features[0](images)), teacher.features[0](images))
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
    return losses


def distil(teacher: ConvNet, student: ConvNet, inputs: Tensor, labels: Tensor) -> list[float]:
    student.features[0].requires_grad_(False).eval()
    groups = [
        {"params": student.features[1].parameters()},
        {"params": student.fc.parameters(), "lr": 0.1, "weight_decay": 0},
    ]
    optimizer = torch.optim.SGD(groups, lr=0.05, momentum=0.9, weight_decay=5e-2)
    scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [2, 3], 0.5)
    losses = []
    for _ in range(4):
        for window, truth in zip(inputs.split(2 * BATCH), labels.split(2 * BATCH), strict=True):
            scores = torch.cat([student(images) for images in window.split(BATCH)])
            wanted = f.softmax(teacher(window) / TEMPERATURE, 1)
            soft = f.kl_div(f.log_softmax(scores / TEMPERATURE, 1), wanted, reduction="batchmean") * TEMPERATURE**2
            loss = 0.3 * f.cross_entropy(scores, truth, label_smoothing=0.1) + 0.7 * soft
            student.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(student.parameters(), 1)
            optimizer.step()
            losses.append(loss.item())
        scheduler.step()
    return losses


def main() -> None:
    torch.manual_seed(0)
    # Five batches, the last of them short: the last window of two has only that one.
    inputs, labels = torch.randn(37, 3, 8, 8), torch.arange(37) % 5
    teacher, student = ConvNet(8, 8), ConvNet(4, 6)
    teacher(inputs * 3 + 1)  # Moves the running statistics away from their defaults.
    teacher.requires_grad_(False).eval()
    regressor = nn.Sequential(nn.Conv2d(4, 8, 1, bias=False), nn.BatchNorm2d(8), nn.ReLU())

    tensors = {"data.inputs": inputs, "data.labels": labels}
    tensors |= snapshot("teacher", teacher) | snapshot("student", student)
    tensors |= snapshot("adaptations.regressor.seq", regressor)
    losses = hint(teacher, student, regressor, inputs) + distil(teacher, student, inputs, labels)
    tensors |= snapshot("trained", student) | {"losses": torch.tensor(losses)}
    save_file(tensors, Path(__file__).with_name("two_stage.safetensors"))


if __name__ == "__main__":
    main()
