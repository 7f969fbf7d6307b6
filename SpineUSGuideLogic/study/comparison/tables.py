"""The thesis's comparisons, and what it published for each. Its figures are from real scans."""

from dataclasses import dataclass, field

from ...models.thesis.part import Subtask

PUBLISHED = {  # the figures that an arm lists, in their order
    Subtask.PLANES: ("lamina accuracy", "facet accuracy"),
    Subtask.TARGETS: ("lateral mm", "vertical mm", "pixel accuracy"),
    Subtask.MIDLINE: ("midline accuracy", "midline sensitivity", "midline specificity"),
}


@dataclass(frozen=True)
class Table:
    title: str
    task: Subtask
    labels: tuple[int, int] | None = None  # how many off-centre and midline frames may be used with their labels
    leave_one_out: bool = False
    held_out: tuple[int, ...] = ()  # subjects that every seed tests on, as in the thesis from chapter 4 on


@dataclass(frozen=True)
class Arm:
    table: str
    name: str
    method: str
    published: tuple[float | None, ...] = ()
    augmentation: str | None = None
    options: dict[str, float] = field(default_factory=dict)
    joint: bool = True  # False leaves a neural map as pretrained


TABLES = {
    "2.1": Table("Lamina and facet planes", Subtask.PLANES),
    "2.2": Table("The same, leaving one subject out", Subtask.PLANES, leave_one_out=True),
    "2.6": Table("LDH by alpha and depth", Subtask.PLANES),
    "3.2": Table("Target error", Subtask.TARGETS),
    "4.1": Table("Midline against off-centre", Subtask.MIDLINE),
    "5.1": Table("Synthetic frames for the baseline CNN, with few and uneven labels", Subtask.MIDLINE, (381, 119)),
    "5.2": Table("AdaTrain for SymNet", Subtask.MIDLINE),
    "6.1": Table("Deep Neural Maps, with few labels", Subtask.MIDLINE, (250, 250)),
}
ARMS = (  # a table's last is the proposed method
    Arm("2.1", "Local phase", "local-phase", (0.84, 0.84)),
    Arm("2.1", "LDH", "ldh", (0.95, 0.94)),
    Arm("2.2", "LDH", "ldh", (0.94, 0.90)),
    *(Arm("2.6", f"depth {depth}", "ldh", options={"depth": depth}) for depth in (1, 2, 4)),
    *(Arm("2.6", f"alpha {alpha}", "ldh", options={"alpha": alpha}) for alpha in (5, 25, 35, 45)),
    Arm("2.6", "alpha 15, depth 3", "ldh"),
    Arm("3.2", "Template matching", "template", (2.6, 2.1)),
    Arm("3.2", "LDH alone", "ldh-only", (None, None, 0.89)),
    Arm("3.2", "CNN alone", "cnn-only", (8, 6.2, 0.90)),
    Arm("3.2", "U-Net", "unet", (1.4, 0.5)),
    Arm("3.2", "CNN+LDH", "cnn-ldh", (1.0, 0.4, 0.94)),
    Arm("4.1", "Cross-correlation", "correlation", (0.71, 0.69, 0.71)),
    Arm("4.1", "Single path", "single-path", (0.86, 0.83, 0.90)),
    Arm("4.1", "SymNet", "symnet", (0.88, 0.86, 0.90)),
    Arm("5.1", "None", "baseline-cnn", (0.78, 0.66, 0.91)),
    Arm("5.1", "Static", "baseline-cnn", (0.81, 0.79, 0.82), "static"),
    Arm("5.1", "AdaTrain", "baseline-cnn", (0.85, 0.88, 0.81), "adaptive"),
    Arm("5.2", "SymNet", "symnet", (0.88, 0.86, 0.90)),
    Arm("5.2", "SymNet with AdaTrain", "symnet", (0.94, 0.94, 0.93), "adaptive"),
    Arm("6.1", "SymNet", "symnet", (0.83, 0.79, 0.87)),
    Arm("6.1", "Pretraining, dense", "pretrained-dense", (0.83, 0.80, 0.88)),
    Arm("6.1", "Pretraining, Parzen", "dnm", joint=False),
    Arm("6.1", "DNM, dense", "dnm-dense", (0.84, 0.80, 0.88)),
    Arm("6.1", "DNM, Parzen", "dnm", (0.86, 0.82, 0.89)),
)
