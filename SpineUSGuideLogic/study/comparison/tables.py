"""The thesis's comparisons, and what it published for each. Its figures are from real scans."""

from dataclasses import dataclass, field

from ...models.thesis.part import Subtask

PUBLISHED = {  # the figures that an arm lists, in their order
    Subtask.PLANES: ("lamina accuracy", "facet accuracy"),
    Subtask.TARGETS: ("lateral mm", "vertical mm", "pixel accuracy"),
    Subtask.MIDLINE: ("midline accuracy", "midline sensitivity", "midline specificity"),
}


@dataclass(frozen=True)
class Arm:
    name: str
    method: str
    published: tuple[float | None, ...] = ()
    augmentation: str | None = None
    options: dict[str, float] = field(default_factory=dict)
    joint: bool = True  # False leaves a neural map as pretrained


@dataclass(frozen=True)
class Table:
    title: str
    task: Subtask
    arms: tuple[Arm, ...]  # the last is the proposed method
    labels: tuple[int, int] | None = None  # how many off-centre and midline frames may be used with their labels
    leave_one_out: bool = False


TABLES = {
    "2.1": Table(
        "Lamina and facet planes",
        Subtask.PLANES,
        (Arm("Local phase", "local-phase", (0.84, 0.84)), Arm("LDH", "ldh", (0.95, 0.94))),
    ),
    "2.2": Table("The same, leaving one subject out", Subtask.PLANES, (Arm("LDH", "ldh", (0.94, 0.90)),), None, True),
    "2.6": Table(
        "LDH by alpha and depth",
        Subtask.PLANES,
        (
            *(Arm(f"depth {depth}", "ldh", options={"depth": depth}) for depth in (1, 2, 4)),
            *(Arm(f"alpha {alpha}", "ldh", options={"alpha": alpha}) for alpha in (5, 25, 35, 45)),
            Arm("alpha 15, depth 3", "ldh"),
        ),
    ),
    "3.2": Table(
        "Target error",
        Subtask.TARGETS,
        (
            Arm("Template matching", "template", (2.6, 2.1)),
            Arm("LDH alone", "ldh-only", (None, None, 0.89)),
            Arm("CNN alone", "cnn-only", (8, 6.2, 0.90)),
            Arm("U-Net", "unet", (1.4, 0.5)),
            Arm("CNN+LDH", "cnn-ldh", (1.0, 0.4, 0.94)),
        ),
    ),
    "4.1": Table(
        "Midline against off-centre",
        Subtask.MIDLINE,
        (
            Arm("Cross-correlation", "correlation", (0.71, 0.69, 0.71)),
            Arm("Single path", "single-path", (0.86, 0.83, 0.90)),
            Arm("SymNet", "symnet", (0.88, 0.86, 0.90)),
        ),
    ),
    "5.1": Table(
        "Synthetic frames for the baseline CNN, with few and uneven labels",
        Subtask.MIDLINE,
        (
            Arm("None", "baseline-cnn", (0.78, 0.66, 0.91)),
            Arm("Static", "baseline-cnn", (0.81, 0.79, 0.82), "static"),
            Arm("AdaTrain", "baseline-cnn", (0.85, 0.88, 0.81), "adaptive"),
        ),
        labels=(381, 119),
    ),
    "5.2": Table(
        "AdaTrain for SymNet",
        Subtask.MIDLINE,
        (
            Arm("SymNet", "symnet", (0.88, 0.86, 0.90)),
            Arm("SymNet with AdaTrain", "symnet", (0.94, 0.94, 0.93), "adaptive"),
        ),
    ),
    "6.1": Table(
        "Deep Neural Maps, with few labels",
        Subtask.MIDLINE,
        (
            Arm("SymNet", "symnet", (0.83, 0.79, 0.87)),
            Arm("Pretraining, dense", "pretrained-dense", (0.83, 0.80, 0.88)),
            Arm("Pretraining, Parzen", "dnm", joint=False),
            Arm("DNM, dense", "dnm-dense", (0.84, 0.80, 0.88)),
            Arm("DNM, Parzen", "dnm", (0.86, 0.82, 0.89)),
        ),
        labels=(250, 250),
    ),
}
