"""Whether the matrix that comes with a live frame is a pose, a scale, or neither."""

from collections.abc import Mapping
from math import inf

import numpy as np

from ...imaging.spacing import is_unit, spacing_of
from ...io.readers.transforms import link_named

LAPSE_S = 0.3  # a tracker reports many times in this time, and never the same numbers twice
_LEAP_MM = 300.0  # no hand moves this far between frames; a pose made without its marker does
PROBE, NEEDLE = ("Image", "Probe", "Transducer"), ("Needle",)
_OTHER_TOOLS = ("Needle", "Stylus", "Pointer", "Reference", "Tracker")


class PoseWatch:
    """A tracker always jitters. A matrix that stands still is an untracked image's, or a hidden marker's last."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._spacing, self._moved, self._leapt = np.zeros(2), -inf, -inf

    def read(
        self, matrix: np.ndarray, time: float, valid: bool = True
    ) -> tuple[np.ndarray | None, tuple[float, float] | None]:
        """The pose and the pixel spacing, where known."""
        spacing = spacing_of(matrix)[:2]
        if not (np.isfinite(matrix).all() and spacing.all()) or is_unit(spacing).all():
            self._last = None
            return None, None
        if self._last is not None and not np.array_equal(matrix, self._last):
            if (np.abs(spacing - self._spacing) <= 2e-3 * self._spacing).all():
                self._moved = time
            if np.linalg.norm(matrix[:3, 3] - self._last[:3, 3]) > _LEAP_MM:
                self._leapt = time
        self._last, self._spacing = matrix.copy(), spacing
        trusted = valid and 0 <= time - self._moved < LAPSE_S and not 0 <= time - self._leapt <= LAPSE_S
        return matrix if trusted else None, (float(spacing[0]), float(spacing[1]))


class NeedleWatch:
    """As for the probe: a needle whose matrix stands still is not being tracked."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._moved = -inf

    def read(self, matrix: np.ndarray | None, time: float) -> np.ndarray | None:
        if matrix is not None and self._last is not None and not np.array_equal(matrix, self._last):
            self._moved = time
        self._last = matrix
        return matrix if 0 <= time - self._moved < LAPSE_S else None


def statuses_in(metadata: Mapping[str, str]) -> dict[str, bool]:
    """Whether each transform that a message's metadata names is valid. The message's own has an empty name."""
    suffix = "TransformStatus"
    return {key.removesuffix(suffix): value == "OK" for key, value in metadata.items() if key.endswith(suffix)}


def markers_in_sight(statuses: Mapping[str, bool], frame: str, tool: tuple[str, ...] = PROBE) -> bool:
    """Whether the tracker sees all that places `tool` in the coordinate `frame`. Another tool may be hidden.

    PLUS goes on sending a pose whose marker is hidden, and it goes on jittering with the reference.
    """
    sources = {name: link[0] if (link := link_named(name)) else name for name in statuses}
    if tool == PROBE and not any(source.startswith("Probe") for source in sources.values()):
        tool += tuple(source for source in sources.values() if source and not source.startswith(_OTHER_TOOLS))
    needed = [] if frame == "Tracker" else [frame, "Reference"]
    if "Image" in tool:
        needed.append("")
    return all(statuses[name] for name, source in sources.items() if source in needed or source.startswith(tool))


def frame_of(image_name: str) -> str:
    """PLUS names an image after the coordinate frame that its matrix leads to, as in Image_Reference."""
    return [*image_name.split("_"), "Image"][1]
