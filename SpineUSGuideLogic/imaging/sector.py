"""The shape of the region that a probe images.

*Plane* coordinates (u, v) start at the centre of the probe's face: u runs across the probe and v along its axis, in
millimetres when the scale is known. *Beam* coordinates (line, sample) run from 0 to 1 across and down the sector.
Points are arrays whose last axis holds the pair.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw


@dataclass(frozen=True)
class Sector:
    curvature: float  # 1 / the radius of the face; 0 for a linear probe
    half_width: float  # measured along the face
    depth: float  # measured along a beam

    def beam_to_plane(self, beam: np.ndarray) -> np.ndarray:
        u, v = self.u_and_v(beam[..., 0], beam[..., 1])
        plane = np.empty(beam.shape, np.result_type(beam, 1.0))
        plane[..., 0], plane[..., 1] = u, v
        return plane

    def u_and_v(self, line: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Converts beam to plane coordinates. The two may be a row and a column, which is far quicker for a grid."""
        along_face, along_beam = (2 * line - 1) * self.half_width, sample * self.depth
        if not self.curvature:
            return along_face, along_beam
        radius, angle = 1 / self.curvature, along_face * self.curvature
        return (radius + along_beam) * np.sin(angle), (radius + along_beam) * np.cos(angle) - radius

    def plane_to_beam(self, plane: np.ndarray) -> np.ndarray:
        along_face, along_beam = plane[..., 0], plane[..., 1]
        if self.curvature:
            radius = 1 / self.curvature
            u, from_apex = plane[..., 0], plane[..., 1] + radius
            along_face, along_beam = np.arctan2(u, from_apex) * radius, np.hypot(u, from_apex) - radius
        return np.stack([(along_face / self.half_width + 1) / 2, along_beam / self.depth], axis=-1)

    def grid(self, shape: tuple[int, int]) -> np.ndarray:
        """Plane coordinates of the cell centres of a grid of (samples, lines)."""
        samples, lines = ((np.arange(count, dtype=np.float32) + 0.5) / count for count in shape)
        return self.beam_to_plane(np.stack(np.meshgrid(lines, samples), axis=-1))

    def mask(self, plane_to_pixel: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Marks the sector's pixels in a frame."""
        lines = np.linspace(0, 1, 64)
        border = self.beam_to_plane(np.array([np.r_[lines, lines[::-1]], np.repeat([0.0, 1.0], 64)]).T)
        corners = (border @ plane_to_pixel[:, :2].T + plane_to_pixel[:, 2]).round()
        inside = Image.new("L", (shape[1], shape[0]))
        ImageDraw.Draw(inside).polygon(corners.ravel().tolist(), 1)
        return np.asarray(inside).view(bool)

    def contains(self, plane: np.ndarray) -> np.ndarray:
        beam = self.plane_to_beam(plane)
        return np.asarray(((beam >= 0) & (beam <= 1)).all(axis=-1))
