"""Where a live image and a needle are, and when to trust that. The command and Slicer share these rules."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

import numpy as np

from ...imaging.spacing import is_unit, spacing_of, with_spacing
from ...io.readers.transforms import chain, find_routes, fixed_end, link_named

LAPSE_S = 0.3  # a tracker reports many times in this time, and never the same numbers twice
_LEAP_MM = 300.0  # no hand moves this far between frames; a pose made without its marker does
_PROBE, _NEEDLE = ("Image", "Probe", "Transducer"), ("Needle",)
STATUS = "TransformStatus"
_OTHER_TOOLS = ("Needle", "Stylus", "Pointer", "Reference", "Tracker")


@dataclass(frozen=True, eq=False)
class Tracking:
    """What a server has said of one image."""

    matrix: np.ndarray  # from its pixels to the coordinate `frame`
    frame: str
    metadata: Mapping[str, str]
    transforms: Mapping[str, np.ndarray | None]  # by name, such as ProbeToReference; None where not valid now

    def place_image(self) -> tuple[np.ndarray, bool]:
        """The image's matrix, carried as far as the transforms lead, and whether the tracker sees all that it needs."""
        matrix, end, valid = self.matrix, self.end, self._in_sight(_PROBE)
        if end != self.frame and (onwards := self._between(self.frame, end)) is not None:
            matrix = onwards if self.frame == "Image" else onwards @ matrix  # a transform from Image starts at pixels
        elif end != self.frame:
            valid = False
        microns = re.fullmatch(r"[1-9]\d{0,3}(\.\d*)?", self.metadata.get("micronsPerPixel", ""))  # from a Clarius
        if microns and spacing_of(matrix).all():
            matrix = with_spacing(matrix, np.full(2, float(microns[0]) / 1000))
        return matrix, valid

    def place_needle(self) -> np.ndarray | None:
        """From the frame NeedleTip to the one that the image ends in, while the tracker sees all that this needs."""
        return self._between("NeedleTip", self.needle_end) if self._in_sight(_NEEDLE) else None

    @property
    def needle_warning(self) -> str | None:
        reached = self._routes("NeedleTip")
        if len(reached) == 1 or self.needle_end in reached:
            return None
        frame, end = fixed_end({name: [] for name in list(reached)[1:]}), self.needle_end
        return (
            f"The needle is in the frame {frame} and the image in {end}, so it is not followed. Send NeedleTipTo{end}."
        )

    @property
    def end(self) -> str:
        """The best fixed frame that the image can be carried to, or else a frame that at least has a scale."""
        routes = self._routes(self.frame)
        return (
            fixed_end({self.frame: []})
            or fixed_end(routes)
            or (list(routes)[-1] if self.frame == "Image" else self.frame)
        )

    @property
    def needle_end(self) -> str:
        return "Reference" if self.end == "Image" else self.end  # an image whose name tells no frame has the usual one

    def _routes(self, start: str) -> dict[str, list[str]]:
        return find_routes({link for name in self.transforms if (link := link_named(name))}, start)

    def _between(self, start: str, end: str) -> np.ndarray | None:
        valid = {
            link: each for name, each in self.transforms.items() if each is not None and (link := link_named(name))
        }
        return chain(route, valid) if (route := self._routes(start).get(end)) else None

    def _in_sight(self, tool: tuple[str, ...]) -> bool:
        """PLUS goes on sending a pose whose marker is hidden: only the statuses tell. Other tools do not matter."""
        statuses = {
            key.removesuffix(STATUS): said == "OK" for key, said in self.metadata.items() if key.endswith(STATUS)
        }
        statuses |= {name: each is not None and statuses.get(name, True) for name, each in self.transforms.items()}
        sources = {name: link[0] if (link := link_named(name)) else name for name in statuses}
        needed = [] if self.end == "Tracker" else [self.end, "Reference"]
        if tool == _PROBE:
            needed.append("")  # the image's own status
            if not any(source.startswith("Probe") for source in sources.values()):
                tool += tuple(source for source in sources.values() if source and not source.startswith(_OTHER_TOOLS))
        return all(statuses[name] for name, source in sources.items() if source in needed or source.startswith(tool))


class PoseWatch:
    """A tracker always jitters. A matrix that stands still is an untracked image's, or a hidden marker's last."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._spacing, self._moved, self._leapt = np.zeros(2), -inf, -inf

    def read(
        self, matrix: np.ndarray, time: float, valid: bool = True
    ) -> tuple[np.ndarray | None, tuple[float, float] | None]:
        """Returns the pose and the pixel spacing, where known."""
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
    """A needle whose matrix stands still is not being tracked either."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._moved = -inf

    def read(self, matrix: np.ndarray | None, time: float) -> np.ndarray | None:
        if matrix is not None and self._last is not None and not np.array_equal(matrix, self._last):
            self._moved = time
        self._last = matrix
        return matrix if 0 <= time - self._moved < LAPSE_S else None


def frame_of(image_name: str) -> str:
    """PLUS names an image after the coordinate frame that its matrix leads to, as in Image_Reference."""
    return named[1] if (named := re.match(r"[^_]+_([A-Z][A-Za-z]*)", image_name)) else "Image"
