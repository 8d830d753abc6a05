"""The CIFAR ResNets for greyscale images, in plain PyTorch."""

from torch import Tensor, nn

from .workload import CIFAR_RESNETS, CLASSES, HOOKED_LAYERS


def conv_bn(in_channels: int, out_channels: int, kernel_size: int, stride: int) -> nn.Sequential:
    conv = nn.Conv2d(in_channels, out_channels, kernel_size, stride, kernel_size // 2, bias=False)
    nn.init.kaiming_normal_(conv.weight, mode="fan_out", nonlinearity="relu")
    return nn.Sequential(conv, nn.BatchNorm2d(out_channels))


class BasicBlock(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, stride: int) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            conv_bn(in_channels, out_channels, 3, stride),
            nn.ReLU(inplace=True),
            conv_bn(out_channels, out_channels, 3, 1),
        )
        keeps_shape = stride == 1 and in_channels == out_channels
        self.shortcut = nn.Identity() if keeps_shape else conv_bn(in_channels, out_channels, 1, stride)

    def forward(self, features: Tensor) -> Tensor:
        residual: Tensor = self.residual(features)
        return residual.add_(self.shortcut(features)).relu_()


class ResNet(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        blocks_per_stage, (channels, *stage_widths) = CIFAR_RESNETS[name]
        self.stem = nn.Sequential(conv_bn(1, channels, 3, 1), nn.ReLU(inplace=True))
        for stage, (layer, width) in enumerate(zip(HOOKED_LAYERS, stage_widths, strict=True)):
            blocks = [BasicBlock(channels, width, stride=2 if stage > 0 else 1)]
            blocks += [BasicBlock(width, width, stride=1) for _ in range(blocks_per_stage - 1)]
            self.add_module(layer, nn.Sequential(*blocks))
            channels = width
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, CLASSES))

    def forward(self, images: Tensor) -> Tensor:
        return self.with_features(images)[-1]

    def with_features(self, images: Tensor) -> list[Tensor]:
        """Each group of layers' output, and then the logits."""
        values = [images]
        for part in self.children():
            values.append(part(values[-1]))
        return values[2:]
