"""Peer B: the fastest plain PyTorch loop that we know."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import starmap
from pathlib import Path

import torch
from torch import Tensor, nn
from torch._inductor import config as inductor_config
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from . import workload as work
from .batched_loader import augmented_batches
from .resnet import build_resnet

Options = dict[str, str | int | bool]


def fold_batch_norms(model: nn.Module) -> None:
    for module in list(model.modules()):
        if isinstance(module, nn.Sequential):
            match list(module):
                case [nn.Conv2d() as conv, nn.BatchNorm2d() as norm]:
                    module[0] = fuse_conv_bn_eval(conv, norm)
                    del module[1]


def frozen_teacher(name: str, example: Tensor, options: Options) -> Callable[[Tensor], Tensor]:
    model = build_resnet(name).eval()
    fold_batch_norms(model)
    model = model.to(example.device, example.dtype).to(memory_format=torch.channels_last).requires_grad_(False)
    compiled: Callable[[Tensor], Tensor] = torch.compile(model, dynamic=False, options=options)
    # Freezing packs the weights once and fuses each add and ReLU into its convolution.
    with inductor_config.patch(freezing=True), torch.no_grad():
        compiled(example)
    return compiled


def distillation_loss(student_logits: Tensor, teacher_logits: Tensor, labels: Tensor) -> Tensor:
    divergence = functional.kl_div(
        (student_logits / work.TEMPERATURE).log_softmax(1),
        (teacher_logits / work.TEMPERATURE).softmax(1),
        reduction="batchmean",
    )
    label_loss = functional.cross_entropy(student_logits, labels)
    return work.LABEL_WEIGHT * label_loss + work.KD_WEIGHT * work.TEMPERATURE**2 * divergence


def captured(
    step: Callable[[Tensor, Tensor], Tensor], images: Tensor, labels: Tensor
) -> Callable[[Tensor, Tensor], Tensor]:
    """The whole step as one CUDA graph."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(work.WARMUP_STEPS):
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


def train(workload: work.Workload, data_root: Path, dtype: torch.dtype, by_hand: bool) -> Iterator[Tensor]:
    """On one GPU, `by_hand` captures the whole step, where torch.compile would capture each model by itself."""
    device = torch.device(workload.device)
    by_hand = by_hand and device.type == "cuda" and workload.processes == 1
    options: Options = {"cpp_wrapper": True} if device.type == "cpu" else {"triton.cudagraphs": not by_hand}
    batches = augmented_batches(data_root, workload.batch_size, device)
    teacher = frozen_teacher(workload.teacher, next(batches)[0].to(dtype), options)
    student: nn.Module = build_resnet(workload.student).to(device).to(memory_format=torch.channels_last)
    if workload.compile_student:
        student.compile(dynamic=False, options=options)
    if workload.processes > 1:
        student = nn.parallel.DistributedDataParallel(
            student, broadcast_buffers=False, gradient_as_bucket_view=True, static_graph=True
        )
    optimizer = torch.optim.SGD(
        student.parameters(), work.LEARNING_RATE, work.MOMENTUM, weight_decay=work.WEIGHT_DECAY, fused=True
    )
    loss_of = torch.compile(distillation_loss, dynamic=False) if by_hand else distillation_loss
    aside = torch.cuda.Stream() if by_hand else None

    def step(float_images: Tensor, labels: Tensor) -> Tensor:
        torch.compiler.cudagraph_mark_step_begin()
        images = float_images.to(dtype)
        if aside is not None:
            aside.wait_stream(torch.cuda.current_stream())
        with torch.no_grad(), nullcontext() if aside is None else torch.cuda.stream(aside):
            teacher_logits = teacher(images)
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16, cache_enabled=False):
            student_logits = student(images)
        if aside is not None:
            torch.cuda.current_stream().wait_stream(aside)
        loss: Tensor = loss_of(student_logits.float(), teacher_logits.float(), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return starmap(captured(step, *next(batches)) if by_hand else step, batches)
