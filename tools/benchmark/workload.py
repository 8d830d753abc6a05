"""The work that every contender does. The constants mirror configs/benchmark/."""

from dataclasses import dataclass

MODEL_PAIRS = ("resnet56-resnet20", "resnet32x4-resnet8x4")

TRAIN_SAMPLES = 60_000
CLASSES = 10
CROP_SIZE = 32
CROP_PADDING = 4
PIXEL_MEAN = 0.286
PIXEL_STD = 0.353

LABEL_WEIGHT = 0.1
KD_WEIGHT = 0.9
TEMPERATURE = 4.0
ATTENTION_WEIGHT = 1000.0
HOOKED_LAYERS = ("layer1", "layer2", "layer3")

LEARNING_RATE = 0.05
MOMENTUM = 0.9
WEIGHT_DECAY = 5e-4

WARMUP_STEPS = 10
STUDENTS_AT_ONCE = 4


@dataclass(frozen=True)
class Workload:
    teacher: str
    student: str
    batch_size: int
    steps: int
    threads: int
    loader_workers: int
    compile_student: bool
    device: str
    processes: int
    hooks: bool
