"""A whole screen: one or two images of any probe's shape, on any background, among a scanner's furniture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageDraw

from SpineUSGuideLogic.imaging.networks import SCREEN_SIDE

from .furniture import Pen, compressed

_SHAPES = {"curved": 0.5, "endocavity": 0.04, "phased": 0.08, "linear": 0.26, "trapezoid": 0.12}


@dataclass(frozen=True, eq=False)
class _Pane:
    echoes: np.ndarray
    inside: np.ndarray
    near_edge: np.ndarray
    skin: np.ndarray  # on the near edge, 1 where it is the face, 0 where it is a cut, and a half where neither is sure


def draw_screen(pen: Pen, textures: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """A screen as the network sees it, and its maps, from 0 to 255. Textures are beam grids that start at the skin."""
    rng = pen.rng
    width = int(rng.uniform(220, 440))
    height = int(width * rng.choice([rng.uniform(0.55, 0.85), rng.uniform(0.45, 1.5)]))
    shape = str(rng.choice(list(_SHAPES), p=list(_SHAPES.values())))
    panes, is_inverted = 1 + (rng.random() < 0.1), shape == "curved" and rng.random() < 0.12
    pane_seed, is_bare = rng.integers(2**31), rng.random() < 0.25
    both = [
        _draw_pane(np.random.default_rng(pane_seed), textures[index], shape, width // panes, height, is_bare)
        for index in rng.integers(len(textures), size=panes)
    ]
    echoes, inside, near_edge, skin = (
        np.hstack([getattr(pane, name) for pane in both])[:: -1 if is_inverted else 1] for name in vars(both[0])
    )
    if rng.random() < 0.015:  # a page of text
        echoes, inside, near_edge = echoes * 0, inside & False, near_edge * 0
    picture, sector = Image.fromarray(_on_background(rng, echoes, inside)), Image.fromarray(inside * np.uint8(255))
    if not is_bare and inside.any():
        _furnish(pen, picture, sector, near_edge)
    elif not inside.any():
        for _ in range(4):
            pen.settings(picture, *rng.uniform(0, picture.size))
    if rng.random() < 0.5:
        picture = compressed(picture, rng.uniform(50, 95))
    maps = [sector, *(Image.fromarray((part * 255).astype(np.uint8)) for part in (near_edge, skin))]
    small = [np.asarray(part.resize((SCREEN_SIDE,) * 2, Image.Resampling.BOX)) for part in (picture, *maps)]
    return small[0], np.array(small[1:])


def _draw_pane(rng: np.random.Generator, texture: np.ndarray, shape: str, width: int, height: int, bare: bool) -> _Pane:
    half_angle = np.radians(rng.uniform(*{"endocavity": (55, 85), "trapezoid": (6, 35)}.get(shape, (17, 46))))
    half_face = width * rng.uniform(*{"linear": (0.13, 0.55), "phased": (0.002, 0.03)}.get(shape, (0.07, 0.27)))
    radius = half_face / (np.tan if shape == "trapezoid" else np.sin)(half_angle)
    rise = 0 if shape in ("linear", "trapezoid") else radius * (1 - np.cos(half_angle))
    margin = rng.choice([rng.uniform(-0.5, 0.1) * rise - 0.5, rng.uniform(0, 0.22) * height], p=(0.15, 0.85))
    top = min(rise + margin, 0.5 * height)
    depth = (height - top) * rng.choice([rng.uniform(0.8, 1.15), rng.uniform(0.4, 0.9)])
    centre = width * (0.5 + rng.normal() * rng.choice([0.005, 0.07]))
    down, across = (np.arange(count, dtype=np.float32) for count in (height, width))
    across, down = across[None] - np.float32(centre), down[:, None] - np.float32(top)
    if shape == "linear":
        line, along = np.broadcast_arrays(across / half_face, down)
    else:
        line = np.arctan2(across, down + np.float32(radius)) / np.float32(half_angle)
        along = down + 0 * line if shape == "trapezoid" else np.hypot(across, down + np.float32(radius)) - radius
    inside = (np.abs(line) < 1) & (along >= 0) & (along < depth)

    # A window on the screen cuts off the fan's corners, and a zoom's cuts off the face too.
    zoom, thickness = rng.choice(["none", "beams", "box", "gain"], p=(0.62, 0.16, 0.14, 0.08)), height / SCREEN_SIDE
    shown, hidden = rng.uniform(0.45, 1), rng.uniform(0.05, 0.3)  # shares of the texture's depth
    sample = along / depth * shown + (hidden * (1 - along / depth) if zoom == "beams" else 0)
    if rng.random() < 0.45:
        inside &= (np.abs(across) < max(half_face * rng.uniform(0.9, 1.6), width * rng.uniform(0.25, 0.5))) & (
            down < depth * rng.uniform(0.8, 1.1)
        )
    from_edge = along
    if zoom == "box":
        from_edge = down - min(hidden / shown, 0.4) * depth + 0 * along
        inside &= from_edge >= 0
    near_edge = np.exp(-0.5 * (from_edge / thickness).clip(-6, 6) ** 2) * (np.abs(line) < 1)
    near_edge *= inside.any(axis=0)

    echoes = _sample(texture, line * rng.uniform(0.6, 1) * rng.choice([-1, 1]), sample)
    echoes = 255 * (echoes / 255) ** rng.uniform(0.7, 1.5) * rng.uniform(0.6, 1.3)
    echoes *= np.exp(-rng.choice([0, 1.5, 4]) * rng.random() * (along / depth).clip(0, 1))
    if rng.random() < 0.3:  # one end has lost contact, or lies in a shadow
        echoes *= ((line * rng.choice([-1, 1]) + rng.uniform(0.3, 1.1)) * 4 + (along < 0.03 * depth)).clip(0, 1)
    if rng.random() < 0.06:  # a probe in the air
        noise = rng.uniform(0, 30) * (along / depth - rng.uniform(0.3, 0.7)).clip(0, 0.1) * 10
        echoes = echoes * np.exp(-((along / depth / 0.05).clip(0, 9) ** 2)) + noise * rng.uniform(0.5, 1.5, along.shape)
    is_dim = rng.random() < 0.15
    if zoom == "gain":
        echoes *= (along / depth / rng.uniform(0.05, 0.2) - rng.uniform(0.2, 1)).clip(0, 1)
    elif is_dim:
        echoes *= (along / depth / rng.uniform(0.04, 0.2)).clip(rng.uniform(0.05, 0.4), 1)
    skin = np.full(along.shape, 0.5 if is_dim and zoom == "none" else zoom == "none", np.float32)
    return _Pane(echoes.clip(0, 255) * inside, inside, near_edge, skin)


def _sample(texture: np.ndarray, line: np.ndarray, sample: np.ndarray) -> np.ndarray:
    places = torch.from_numpy(np.stack([line, 2 * sample - 1], axis=-1).astype(np.float32))[None]
    source = torch.from_numpy(texture).float()[None, None]
    return torch.nn.functional.grid_sample(source, places, padding_mode="border", align_corners=False)[0, 0].numpy()


def _on_background(rng: np.random.Generator, echoes: np.ndarray, inside: np.ndarray) -> np.ndarray:
    kind = rng.choice(["black", "floor", "video", "grey", "white"], p=(0.5, 0.15, 0.12, 0.15, 0.08))
    level = {"black": 0, "white": min(255, rng.uniform(200, 330)), "grey": rng.uniform(5, 90)}.get(
        kind, rng.uniform(3, 35)
    )
    if kind == "floor":
        pixels = np.maximum(echoes, level)
    elif kind == "video":
        pixels = level + echoes * (1 - level / 255) + rng.normal(0, rng.uniform(0, 2), echoes.shape)
    else:
        pixels = np.where(inside, echoes, level)
    if rng.random() < 0.3 and inside.any():  # a margin of another colour, as near as the image allows
        for axis in np.flatnonzero(rng.random(2) < 0.75).tolist():
            used = np.flatnonzero(inside.any(axis=1 - axis))
            first, last = used[0] * min(1, rng.uniform(0, 1.3)), used[-1] + 1 + rng.exponential(15)
            lines, level = pixels.swapaxes(0, axis), 0 if level else rng.choice([rng.uniform(5, 90), 255])
            lines[: int(first)] = lines[int(last) :] = level
    return pixels.clip(0, 255).round().astype(np.uint8)


def _furnish(pen: Pen, picture: Image.Image, sector: Image.Image, near_edge: np.ndarray) -> None:
    rng, (width, height) = pen.rng, picture.size
    left, top, right, bottom = sector.getbbox() or (0, 0, width, height)

    def aside() -> float:
        """A column near either side of the screen, or of the image."""
        gap = width * rng.uniform(0, 0.1)
        return float(rng.choice([gap, width - gap, max(left - gap / 2, 0), min(right + gap / 2, width - 1)]))

    if top > 4 and rng.random() < 0.6:
        pen.banner(picture, 0, int((top - 1) * min(1, rng.uniform(0.3, 1.5))))
    if rng.random() < 0.3:
        pen.banner(picture, edge := int(max(min(bottom + rng.normal(0, 15), 0.96 * height), 0.8 * height)), height)
        ImageDraw.Draw(sector).rectangle((0, edge, width, height), 0)
        near_edge[edge:] = 0
    for _ in range(rng.poisson(0.8)):
        ImageDraw.Draw(sector).rectangle(pen.bar(picture, aside(), height * rng.uniform(0, 0.4)), 0)
    for _ in range(rng.poisson(1.6)):
        pen.settings(picture, aside(), height * rng.choice([rng.uniform(0, 0.2), rng.uniform(0, 1)]))
    if rng.random() < 0.6:
        pen.ruler(picture, aside(), top + rng.uniform(0, 0.1) * height, bottom)
    for _ in range(rng.poisson(1.2)):
        pen.icon(picture, *rng.uniform(0, (width, rng.choice([top + 8, height]))))
    if rng.random() < 0.3:
        row, size = rng.choice([rng.uniform(0, top + 1), min(bottom + rng.normal(0, 15), 0.94 * height)]), width / 35
        ImageDraw.Draw(picture).text(
            (width * rng.uniform(0.2, 0.7), row), pen.words(3), pen.ink(), pen.font(size), "mm"
        )
    if rng.random() < 0.12:
        pen.trace(picture, min(bottom + height * rng.uniform(0.05, 0.25), height - 2))
    if rng.random() < 0.15:
        inset = int(rng.choice([0, rng.uniform(0, min(top, 12) + 0.1)]))
        frame = (
            (inset, inset, width - 1 - inset, height - 1 - inset) if rng.random() < 0.6 else (0, inset, width, inset)
        )
        ImageDraw.Draw(picture).rectangle(frame, None, pen.ink(), int(rng.integers(1, 3)))
