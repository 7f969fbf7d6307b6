"""How the user points at a nerve. Pixels are (column, row) of the frame itself, and frames count from 0."""

from dataclasses import dataclass

Pixel = tuple[float, float]


@dataclass(frozen=True)
class Click:
    """The first one inside a nerve outlines it. Further ones correct the outline, in that frame or in another."""

    pixel: Pixel
    frame: int = 0
    inside: bool = True
    nerve: int = 1  # the `id` that its outline gets


@dataclass(frozen=True)
class Box:
    """Two opposite corners round a nerve, from which the contour of Hafiane et al. 2017 starts."""

    corners: tuple[Pixel, Pixel]
    frame: int = 0
    nerve: int = 1


Mark = Click | Box
