"""The work that every contender does. The constants mirror configs/benchmark/."""

from dataclasses import dataclass

# These train on Fashion-MNIST, and torchvision's models on photos. Each has its blocks in a stage, and then the
# widths of the stem and of the three stages.
CIFAR_RESNETS = {
    "resnet20": (3, (16, 16, 32, 64)),
    "resnet56": (9, (16, 16, 32, 64)),
    "resnet8x4": (1, (32, 64, 128, 256)),
    "resnet32x4": (5, (32, 64, 128, 256)),
}

TRAIN_SAMPLES = 60_000
CLASSES = 10
CROP_SIZE = 32
CROP_PADDING = 4
PIXEL_MEAN = 0.286
PIXEL_STD = 0.353

PHOTO_CLASSES = 1000
PHOTO_SIZE = 224
PHOTO_MEAN = (0.485, 0.456, 0.406)
PHOTO_STD = (0.229, 0.224, 0.225)

LABEL_WEIGHT = 0.1
KD_WEIGHT = 0.9
TEMPERATURE = 4.0
ATTENTION_WEIGHT = 1000.0
HOOKED_LAYERS = ("layer1", "layer2", "layer3")

LEARNING_RATE = 0.05
PHOTO_LEARNING_RATE = 0.01
MOMENTUM = 0.9
WEIGHT_DECAY = 5e-4

STUDENTS_AT_ONCE = 4


@dataclass(frozen=True)
class Workload:
    teacher: str | None
    student: str
    batch_size: int
    warmup_steps: int
    steps: int
    threads: int
    loader_workers: int
    compile_student: bool
    device: str
    processes: int
    hooks: bool

    @property
    def is_on_photos(self) -> bool:
        return self.student not in CIFAR_RESNETS

    @property
    def learning_rate(self) -> float:
        return PHOTO_LEARNING_RATE if self.is_on_photos else LEARNING_RATE
