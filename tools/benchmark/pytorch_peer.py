"""Peer B: the fastest plain PyTorch loop that we know."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import starmap
from pathlib import Path

import torch
from torch import Tensor, nn
from torch._inductor import config as inductor_config
from torch.fx.experimental.optimization import fuse
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from . import workload as work
from .batched_loader import augmented_batches
from .resnet import ResNet

Options = dict[str, str | int | bool]


def build_model(name: str) -> nn.Module:
    if name in work.CIFAR_RESNETS:
        return ResNet(name)
    from torchvision.models import get_model  # It would add to the small models' memory.

    model: nn.Module = get_model(name)
    return model


class Outputs(nn.Module):
    """Returns only what the losses read, so that nothing else outlives its use."""

    def __init__(self, name: str, hooks: bool) -> None:
        super().__init__()
        self.model = build_model(name)
        self.hooks = hooks

    def forward(self, images: Tensor) -> list[Tensor]:
        if self.hooks and isinstance(self.model, ResNet):
            return self.model.with_features(images)
        return [self.model(images)]


def fold_batch_norms(model: nn.Module) -> None:
    for module in list(model.modules()):
        if isinstance(module, nn.Sequential):
            match list(module):
                case [nn.Conv2d() as conv, nn.BatchNorm2d() as norm]:
                    module[0] = fuse_conv_bn_eval(conv, norm)
                    del module[1]


def frozen_teacher(model: Outputs, example: Tensor, options: Options) -> Callable[[Tensor], list[Tensor]]:
    model.eval()
    if isinstance(model.model, ResNet):
        fold_batch_norms(model)
    else:
        model.model = fuse(model.model)
    model = model.to(example.device, example.dtype).to(memory_format=torch.channels_last).requires_grad_(False)
    compiled: Callable[[Tensor], list[Tensor]] = torch.compile(model, dynamic=False, options=options)
    # Freezing packs the weights once and fuses each add and ReLU into its convolution.
    with inductor_config.patch(freezing=True), torch.no_grad():
        compiled(example)
    return compiled


def attention(features: Tensor) -> Tensor:
    return functional.normalize(features.float().square().mean(1).flatten(1))


def distillation_loss(student: list[Tensor], teacher: list[Tensor], labels: Tensor) -> Tensor:
    student_logits = student[-1].float()
    label_loss = functional.cross_entropy(student_logits, labels)
    if not teacher:
        return label_loss
    divergence = functional.kl_div(
        (student_logits / work.TEMPERATURE).log_softmax(1),
        (teacher[-1].float() / work.TEMPERATURE).softmax(1),
        reduction="batchmean",
    )
    loss = work.LABEL_WEIGHT * label_loss + work.KD_WEIGHT * work.TEMPERATURE**2 * divergence
    for own, wanted in zip(student[:-1], teacher[:-1], strict=True):
        loss = loss + work.ATTENTION_WEIGHT * functional.mse_loss(attention(own), attention(wanted))
    return loss


def captured(
    step: Callable[[Tensor, Tensor], Tensor], warmup_steps: int, images: Tensor, labels: Tensor
) -> Callable[[Tensor, Tensor], Tensor]:
    """The whole step as one CUDA graph."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(warmup_steps):
            step(images, labels)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        loss = step(images, labels)

    def replay(new_images: Tensor, new_labels: Tensor) -> Tensor:
        images.copy_(new_images)
        labels.copy_(new_labels)
        graph.replay()
        return loss

    return replay


def load_batches(workload: work.Workload, data_root: Path) -> Iterator[tuple[Tensor, Tensor]]:
    if not workload.is_on_photos:
        return augmented_batches(data_root, workload.batch_size, torch.device(workload.device))
    from .photo_batches import photo_batches

    return photo_batches(data_root, workload)


def train(workload: work.Workload, data_root: Path, dtype: torch.dtype, by_hand: bool) -> Iterator[Tensor]:
    """On one GPU, `by_hand` captures the whole step, where torch.compile would capture each model by itself."""
    device = torch.device(workload.device)
    by_hand = by_hand and device.type == "cuda" and workload.processes == 1
    options: Options = {"cpp_wrapper": True} if device.type == "cpu" else {"triton.cudagraphs": not by_hand}
    batches = load_batches(workload, data_root)
    example = next(batches)[0].to(dtype)
    teacher = frozen_teacher(Outputs(workload.teacher, workload.hooks), example, options) if workload.teacher else None
    student: nn.Module = Outputs(workload.student, workload.hooks).to(device).to(memory_format=torch.channels_last)
    if workload.compile_student:
        student.compile(dynamic=False, options=options)
    if workload.processes > 1:
        student = nn.parallel.DistributedDataParallel(
            student, broadcast_buffers=False, gradient_as_bucket_view=True, static_graph=True
        )
    optimizer = torch.optim.SGD(
        student.parameters(), workload.learning_rate, work.MOMENTUM, weight_decay=work.WEIGHT_DECAY, fused=True
    )
    loss_of = torch.compile(distillation_loss, dynamic=False) if by_hand or workload.hooks else distillation_loss
    aside = torch.cuda.Stream() if by_hand else None

    def step(float_images: Tensor, labels: Tensor) -> Tensor:
        torch.compiler.cudagraph_mark_step_begin()
        images = float_images.to(dtype)
        if aside is not None:
            aside.wait_stream(torch.cuda.current_stream())
        with torch.no_grad(), nullcontext() if aside is None else torch.cuda.stream(aside):
            wanted = teacher(images) if teacher is not None else []
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16, cache_enabled=False):
            outputs = student(images)
        if aside is not None:
            torch.cuda.current_stream().wait_stream(aside)
        loss: Tensor = loss_of(outputs, wanted, labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return starmap(captured(step, workload.warmup_steps, *next(batches)) if by_hand else step, batches)
