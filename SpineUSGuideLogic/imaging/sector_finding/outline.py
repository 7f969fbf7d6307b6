"""The probe's face and the sector's sides in an upright frame: the network's rough place, fitted to the pixels."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from ..networks import logits_of
from ..sector import Sector
from .edges import edges_near
from .near_field import STRIP_DEPTH, near_field, starts_at_face
from .screen_maps import NearEdge, ScreenMaps
from .shapes import Arc, commonest, fit_arc, refit_arc
from .sides import fan_half_angle, rough_angles, straight_sides

NARROWEST_FAN = np.radians(5)  # half its angle
# Log odds that an outline begins at the skin. Below the first it has no face. With the guide network's added they must
# pass the second, which is a trade: about nine in ten true faces do, and so do most zooms that hide under 6 mm.
POSSIBLE_SKIN, BELIEVED_SKIN = -3.0, 1.5
_MOST_POINTS = 80  # that the search for an arc is given


@dataclass(frozen=True)
class SectorOutline:
    """A sector's place and shape, in pixel widths."""

    x: float  # the centre of the face
    y: float
    curvature: float
    half_width: float
    skin: float  # the log odds that it begins at the probe's face
    is_arc: bool = False  # and not a flat top, from which a fan may spread too
    sides_seen: int = 0  # of an arc
    is_sharp: bool = False  # the pixels show the whole top, and not only the network's guess at it

    def sector(self, depth: float = 1.0) -> Sector:
        return Sector(self.curvature, self.half_width, depth)

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Whether each point lies among the beams, carried on up to the apex."""
        return np.abs(self.sector().plane_to_beam(points - (self.x, self.y))[..., 0] - 0.5) < 0.55

    def with_face_at(self, point: np.ndarray) -> "SectorOutline":
        """The same beams, which begin at the depth of a point that is known to lie on the face."""
        down = float(self.sector().plane_to_beam(point - (self.x, self.y))[1] if self.is_arc else point[1] - self.y)
        if not self.curvature:
            return replace(self, y=self.y + down, skin=inf)
        radius = max(1 / self.curvature + down, 0.5)
        half_width = self.half_width * self.curvature * radius
        return replace(self, y=self.y + down, curvature=1 / radius, half_width=half_width, skin=inf)


def fit_outline(pixels: np.ndarray, aspect: float, maps: ScreenMaps, edge: NearEdge) -> SectorOutline:
    """Fits one pane's face and sides to the pixels. `aspect` is a pixel's height over its width."""
    tolerance, (left, right) = max(1.0, aspect, max(pixels.shape) / 900), edge.points[[0, -1], 0]
    columns = np.unique(np.linspace(left, right, _MOST_POINTS).round().clip(0, pixels.shape[1] - 1).astype(int))
    rough = np.interp(columns, *edge.points.T)
    rows = edges_near(pixels, columns, rough / aspect, 1.2 * maps.cell[1] / aspect + 2)
    top = np.stack([columns, rows * aspect], axis=1)
    seen = top[rows > 0]  # where the picture cuts the echoes off is no part of an arc
    level = commonest(top[:, 1], tolerance)
    arc = fit_arc(seen, tolerance)
    if arc and arc.on_it.sum() > max(1.1 * level.sum(), 0.35 * len(seen)) and _is_bowl(arc, seen, tolerance):
        outline = _curved(pixels, aspect, maps, edge, arc, tolerance)
        return replace(outline, skin=_near_field_odds(pixels, aspect, outline, edge)) if outline.is_arc else outline
    if level.sum() > 0.4 * len(top) or right - left < 6 * maps.cell[0]:
        y = float(np.median(top[level, 1]) if level.any() else rough.min())
        is_wide = right - left >= 6 * maps.cell[0]
        outline = _flat(pixels, aspect, maps, top[level, 0][[0, -1]] if is_wide else np.array([left, right]), y)
        return replace(outline, is_sharp=not outline.curvature, skin=_skin_of_flat(pixels, aspect, outline, edge))
    # Echoes that fade in, or a ragged top: the shape is still of use, but it is no face.
    arc = fit_arc(edge.points, maps.cell[1] / 2)
    if arc and arc.on_it.mean() > 0.7 and _is_bowl(arc, edge.points, maps.cell[1] / 2):
        return _fan_of(pixels, aspect, maps, arc, rough_angles(maps, arc))
    return _flat(pixels, aspect, maps, np.array([left, right]), float(np.quantile(rough, 0.1)))


def _is_bowl(arc: Arc, points: np.ndarray, tolerance: float) -> bool:
    across, down = (points[arc.on_it] - arc.centre).T
    return bool(across.min() < 0 < across.max() and arc.radius - down.min() > 2 * tolerance)


def _curved(
    pixels: np.ndarray, aspect: float, maps: ScreenMaps, edge: NearEdge, arc: Arc, tolerance: float
) -> SectorOutline:
    """Fits the arc again to every column between the sides, so that the network's rough place leaves no trace."""
    (x, apex_y), angles = arc.centre, rough_angles(maps, arc)
    reach = arc.radius * np.sin(min(0.96 * max(angles), 1.1))
    columns = np.arange(max(np.ceil(x - reach), 0), min(x + reach, pixels.shape[1] - 1)).astype(int)
    expected = (apex_y + np.sqrt(arc.radius**2 - (columns - x) ** 2)) / aspect
    columns, expected = columns[expected > 1], expected[expected > 1]
    if len(columns) >= 6:
        points = np.stack([columns, edges_near(pixels, columns, expected, 3 * tolerance + 1) * aspect], axis=1)
        arc = refit_arc(points, arc.centre, arc.radius, tolerance) or arc
    outline = _fan_of(pixels, aspect, maps, arc, angles)
    if outline.sides_seen == 2:
        return replace(outline, is_sharp=True)
    sides = straight_sides(pixels, aspect, maps, edge.points[[0, -1], 0], outline.y)
    if max(angles) < 1 and all(abs(side.slope) < 0.05 and 1 < side.x < pixels.shape[1] - 2 for side in sides):
        # Beams spread from a curved face. Under hollow skin in a reconstructed volume the sides drop straight down.
        return SectorOutline(outline.x, outline.y, 0.0, max(sides[1].x - sides[0].x, 2) / 2, -inf)
    if outline.sides_seen:
        return replace(outline, is_sharp=True)
    if not (all(side.is_seen for side in sides) and sides[0].slope < -0.2 and sides[1].slope > 0.2):
        return outline
    # Little of the arc is left, so its radius is a poor guess. The sides meet at the same apex.
    slope = (sides[1].slope - sides[0].slope) / 2
    radius = max((sides[1].x - sides[0].x) / 2 / slope, 0.5)
    return replace(outline, curvature=1 / radius, half_width=float(np.arctan(slope)) * radius)


def _fan_of(pixels: np.ndarray, aspect: float, maps: ScreenMaps, arc: Arc, angles: list[float]) -> SectorOutline:
    half_angle, sides_seen = fan_half_angle(pixels, aspect, maps, arc, angles)
    x, apex_y = arc.centre.tolist()
    return SectorOutline(x, apex_y + arc.radius, 1 / arc.radius, half_angle * arc.radius, -inf, True, sides_seen)


def _flat(pixels: np.ndarray, aspect: float, maps: ScreenMaps, ends: np.ndarray, y: float) -> SectorOutline:
    """A linear probe's rectangle, a fan from a flat probe or a point, or what a zoom or crop leaves of any of them."""
    left, right = straight_sides(pixels, aspect, maps, ends, y)
    x, half_width = (left.x + right.x) / 2, (right.x - left.x) / 2
    seen = [sign * side.slope for sign, side in ((-1, left), (1, right)) if side.is_seen]
    slopes = seen or [min(-left.slope, right.slope)]
    slope = float(np.mean(slopes) if min(slopes) > 0.8 * max(slopes) else max(slopes))
    if slope < np.tan(NARROWEST_FAN) or min(-left.slope, right.slope) < 0.02 < 0.2 - slope:
        return SectorOutline(x, y, 0.0, max(half_width, 1), -inf)
    apex = y - half_width / slope
    if y - apex < 4 * maps.cell[1]:  # a phased array, whose narrow top only the middle columns show
        columns = np.arange(round(x) - 1, round(x) + 2).clip(0, pixels.shape[1] - 1)
        rows = edges_near(pixels, columns, np.full(3, max(apex, 0) / aspect), 2 * maps.cell[1] / aspect + 2)
        y = max(np.nanmin([*rows * aspect, y]), apex + 0.5)
        y = apex + 0.5 if -1 < apex > y - maps.cell[1] else y
    radius = max(y - apex, 0.5)
    return SectorOutline(x, y, 1 / radius, float(np.arctan(slope)) * radius, -inf)


def _near_field_odds(pixels: np.ndarray, aspect: float, outline: SectorOutline, edge: NearEdge) -> float:
    """The log odds of skin. The screen network sees the near field only coarsely, so it counts for little."""
    beams = Sector(outline.curvature if outline.is_arc else 0.0, outline.half_width, STRIP_DEPTH * outline.half_width)
    strip = near_field(pixels, aspect, (outline.x, outline.y), beams)
    return float(logits_of("near-field", strip[None])[0]) + edge.skin / 4


def _skin_of_flat(pixels: np.ndarray, aspect: float, outline: SectorOutline, edge: NearEdge) -> float:
    """The log odds of skin at a flat top. Any crop leaves one, so it takes the lens's lines, or more other proof."""
    has_margin = outline.y / aspect > 1
    if outline.half_width < 4:  # a point has no near field to look at
        return BELIEVED_SKIN + edge.skin
    if outline.curvature and not has_margin:  # the picture's edge has cut through a fan
        return -inf
    left, right = (max(round(outline.x + sign * outline.half_width), 0) for sign in (-1, 1))
    odds = _near_field_odds(pixels, aspect, outline, edge)
    if starts_at_face(pixels[round(outline.y / aspect + 0.5) :, left:right]):
        return max(odds, BELIEVED_SKIN)
    return odds if odds > 0 and has_margin else -inf
