"""Where echoes begin, to a fraction of a pixel."""

from dataclasses import dataclass

import numpy as np

from .surround import FAINT, Patch

_STRONG = 48  # above the ringing that JPEG leaves beside a bright edge
_RINGING_REACH = 10  # pixels


@dataclass(frozen=True)
class Outline:
    """A sector's place and shape, in pixel widths."""

    x: float  # the centre of the face
    y: float
    curvature: float
    half_width: float
    has_face: bool
    sides_seen: int = 0  # of a curved face


@dataclass(frozen=True, eq=False)
class Edges:
    """Points on a patch's outline."""

    top: np.ndarray
    left: np.ndarray
    right: np.ndarray
    steps: np.ndarray  # the brightness just under each point of the top
    width: int  # of the frame
    tolerance: float

    @property
    def sides(self) -> tuple[tuple[np.ndarray, int], ...]:
        """Each side with the sign of its outward direction."""
        return (self.left, -1), (self.right, 1)

    @classmethod
    def of(cls, echoes: np.ndarray, patch: Patch, aspect: float) -> "Edges":
        top = top_edge(echoes, patch)
        steps = echoes[np.minimum(top[:, 1] + 2, len(echoes) - 1).astype(int), top[:, 0].astype(int)]
        top, left, right = (points * (1, aspect) for points in (top, *side_edges(echoes, patch)))
        return cls(top, left, right, steps, echoes.shape[1], max(1.0, aspect, max(echoes.shape) / 700))


def rising_edges(profiles: np.ndarray, ignored_share: float = 0.0) -> np.ndarray:
    """Along each row of `profiles`, which starts in the background or at the picture's edge: the step's position.

    Values under `ignored_share` of a row's brightest are taken for ringing, even if they lead up to the step.
    """
    count, length = profiles.shape
    values = np.zeros((count, length + 3), np.float32)
    values[:, 1:-2] = profiles
    rows, places = np.arange(count), np.arange(length + 3)
    peaks = values.max(axis=1, keepdims=True)
    strong = (values >= np.minimum(peaks / 2, _STRONG)).argmax(axis=1)
    # Ringing is cut off from the edge by a dark pixel, and a faint near field is not.
    is_dark = values <= np.maximum(FAINT, ignored_share * peaks)
    start = np.where(is_dark & (places < strong[:, None]), places, 0).max(axis=1) + 1
    start = np.minimum(start, length)
    nearby = values[rows[:, None], start[:, None] + np.arange(-1, 3)]
    half = np.minimum(nearby[:, 1:].max(axis=1) / 2, np.maximum(nearby[:, 1], _STRONG * 2))
    after = (nearby[:, 1:] >= half[:, None]).argmax(axis=1) + 1
    below, above = nearby[rows, after - 1], nearby[rows, after]
    return start + after - 3 + np.clip((half - below) / np.maximum(above - below, 1), 0, 1)


def top_edge(echoes: np.ndarray, patch: Patch) -> np.ndarray:
    """(column, row) of the patch's upper outline, one point to a block."""
    blocks = np.flatnonzero(patch.mask.any(axis=0))
    columns = blocks * patch.block
    first = patch.mask[:, blocks].argmax(axis=0) * patch.block
    rows = np.minimum(first[:, None] + np.arange(patch.block + _RINGING_REACH), len(echoes) - 1)
    return np.stack([columns, first + rising_edges(echoes[rows, columns[:, None]])], axis=1)


def side_edges(echoes: np.ndarray, patch: Patch) -> tuple[np.ndarray, np.ndarray]:
    """(column, row) of the patch's left and right outlines, one point to a block."""
    blocks = np.flatnonzero(patch.mask.any(axis=1))
    rows = blocks * patch.block
    steps = np.arange(patch.block + 2 * _RINGING_REACH)  # a slanted side rings through two JPEG blocks
    last = echoes.shape[1] - 1
    left = np.maximum((patch.mask[blocks].argmax(axis=1) - 1) * patch.block + 1, 0)
    right = np.minimum((patch.mask.shape[1] - patch.mask[blocks, ::-1].argmax(axis=1)) * patch.block - 1, last)
    left = left + rising_edges(echoes[rows[:, None], np.minimum(left[:, None] + steps, last)], 0.2)
    right = right - rising_edges(echoes[rows[:, None], np.maximum(right[:, None] - steps, 0)], 0.2)
    return np.stack([left, rows], axis=1), np.stack([right, rows], axis=1)
