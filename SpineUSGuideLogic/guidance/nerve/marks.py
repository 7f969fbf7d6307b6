"""How the user points at a nerve. Pixels are (column, row) of the frame itself, and frames count from 0."""

from dataclasses import dataclass

Pixel = tuple[float, float]


@dataclass(frozen=True)
class Click:
    """A click on a nerve. The first outlines it, and further ones correct the outline, in that frame or in another.

    Args:
        pixel: The column and row.
        frame: The frame of a clip, or the slice of a volume.
        inside: False for a pixel that the outline must leave out.
        nerve: The `id` that its outline gets.

    Example:
        >>> NerveFinder().analyze(read_scan("wrist.png"), marks=[Click((310, 64)), Click((350, 70), inside=False)])
    """

    pixel: Pixel
    frame: int = 0
    inside: bool = True
    nerve: int = 1


@dataclass(frozen=True)
class Box:
    """Two opposite corners round a nerve, from which the contour of Hafiane et al. 2017 starts.

    Args:
        corners: The column and row of each.
        frame, nerve: As for a `Click`.

    Example:
        >>> NerveFinder().analyze(read_scan("wrist.png"), marks=[Box(((270, 45), (350, 85)))])
    """

    corners: tuple[Pixel, Pixel]
    frame: int = 0
    nerve: int = 1


Mark = Click | Box
