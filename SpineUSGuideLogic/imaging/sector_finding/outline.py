"""The probe's face and the sector's sides in an upright frame, measured in pixel widths."""

from functools import reduce
from operator import or_

import numpy as np

from .curved_face import NARROWEST_FAN, curved_face
from .edges import Edges, Outline
from .flat_face import cut_fan, flat_face
from .surround import Patch, find_patches, without_surround


def find_outline(pixels: np.ndarray, aspect: float) -> tuple[Outline, np.ndarray] | None:
    """The outline, and points on the echoes' far edge. `aspect` is a pixel's height over its width."""
    echoes = without_surround(pixels)
    patches = find_patches(echoes)
    if patches is None:
        return None
    body, strips = patches
    columns = np.flatnonzero(body.mask.any(axis=0))
    last_rows = len(body.mask) - body.mask[::-1, columns].argmax(axis=0)
    far_edge = np.stack([columns * body.block, (last_rows * body.block - 0.5) * aspect], axis=1)
    if np.count_nonzero(echoes[last_rows.max() * body.block :: 2, ::2]) > 0.05 * echoes.size / 4:
        far_edge = far_edge[:0]  # faint echoes go on below, so this is only where they fade

    # A dark layer of fat can part the face from the rest. A strip is the face only if the rest lies in its beams.
    edges = Edges.of(echoes, body, aspect)
    for strip in strips:
        joined = Edges.of(echoes, body | strip, aspect)
        if (curved := curved_face(joined)) or (_same_span(strip, body) and not cut_fan(edges)):
            return curved or flat_face(joined, echoes, aspect), far_edge
    return curved_face(edges) or cut_fan(edges) or flat_face(edges, echoes, aspect), far_edge


def count_fan_sides(pixels: np.ndarray, aspect: float) -> int:
    """How many straight sides run out from the ends of a probe's arc at the top of the picture; 0 if it has none."""
    echoes = without_surround(pixels)
    patches = find_patches(echoes)
    if patches is None:
        return 0
    curved = curved_face(Edges.of(echoes, reduce(or_, patches[1], patches[0]), aspect))
    return curved.sides_seen if curved and curved.half_width * curved.curvature > 2 * NARROWEST_FAN else 0


def _same_span(strip: Patch, body: Patch) -> bool:
    ours, theirs = (np.flatnonzero(patch.mask.any(axis=0))[[0, -1]] for patch in (strip, body))
    overhang = (theirs - ours) * (1, -1) / (ours[1] - ours[0] + 1)
    return bool(np.abs(overhang).min() < 0.02 and overhang.min() > -0.02 and overhang.max() < 0.3)
