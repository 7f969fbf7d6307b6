"""Small pictures and volumes of known geometry. Their world has x along the spine, y down the beam and z across."""

from itertools import permutations, product

import numpy as np
from scipy.spatial.transform import Rotation

from SpineUSGuideLogic.imaging.grey import to_grey
from SpineUSGuideLogic.imaging.scan import PICTURE_TO_RAS
from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from SpineUSGuideLogic.imaging.spacing import checked_spacing, with_spacing

CURVED = Sector(1 / 40, 25.0, 70.0)
LINEAR = Sector(0.0, 19.0, 50.0)
BEAD = np.array([6.0, 35.0, 3.0])
STORAGE_ORDERS = list(product(permutations(range(3)), product((1, -1), repeat=3)))


def find_plane(pixels, spacing_mm=None, index=0, pixel_to_ras=None):
    """Fits one upright frame. Without `pixel_to_ras` it lies where Slicer shows a picture of its spacing."""
    grey = to_grey(pixels[None])[0]
    if pixel_to_ras is None:
        pixel_to_ras = with_spacing(PICTURE_TO_RAS, checked_spacing(spacing_mm or 1))
    return fit_geometry(grey, spacing_mm).plane(grey, index, pixel_to_ras)


def tissue(depth, seed=0):
    """Speckle that fades with depth, under the bright lines of the lens and skin."""
    speckle = np.random.default_rng(seed).uniform(0.7, 1.3, depth.shape)
    lens = 60 * (depth < 1.0) - 40 * ((depth > 1.5) & (depth < 2.5))
    return (110 * np.exp(-np.clip(depth, 0, None) / 45) + 12 + lens) * speckle


def frame(sector=CURVED, shape=(240, 320), face=(159.5, 40.0), spacing=(0.35, 0.35), seed=0):
    rows, columns = np.indices(shape)
    points = np.stack([columns - face[0], rows - face[1]], axis=-1) * spacing
    return (tissue(sector.plane_to_beam(points)[..., 1] * sector.depth, seed) * sector.contains(points)).astype("u1")


def echoes(in_plane, sector, world):
    """What the probe sees at plane coordinates `in_plane`, which lie at `world`: tissue and one bright bead."""
    values = tissue(sector.plane_to_beam(in_plane)[..., 1] * sector.depth)
    values[np.linalg.norm(world - BEAD, axis=-1) < 2.5] = 255
    return (values * sector.contains(in_plane)).astype("u1")


def grid(shape_ijk, spacing, corner):
    """The world position of each voxel (k, j, i, 3), and the matrix that gives it."""
    matrix = np.diag([*spacing, 1.0])
    matrix[:3, 3] = corner
    return np.moveaxis(np.indices(shape_ijk[::-1])[::-1], 0, -1) * spacing + corner, matrix


def parallel_stack(sector=CURVED, planes=21, gap=1.2):
    world, matrix = grid((200, 160, planes), (0.6, 0.5, gap), (-59.7, -9.75, -gap * (planes - 1) / 2))
    return echoes(world[..., :2], sector, world), matrix


def fan_stack(fan, sector=CURVED, planes=31):
    flat, matrix = grid((200, 160, planes), (0.6, 0.5, 0.9), (-59.7, -9.75, -0.9 * (planes - 1) / 2))
    angles = np.radians(np.linspace(-0.5, 0.5, planes) * fan.sweep_deg)[:, None, None]
    reach = flat[..., 1] + fan.radius_mm
    world = np.stack([flat[..., 0], reach * np.cos(angles) - fan.radius_mm, reach * np.sin(angles)], axis=-1)
    return echoes(flat[..., :2], sector, world), matrix


def rotation(x=0.0, y=0.0, z=0.0):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", (x, y, z), degrees=True).as_matrix()
    return matrix


def _turned_grid(shape, spacing, corner, turn):
    points, matrix = grid(shape, spacing, corner)
    return points @ turn[:3, :3].T, turn @ matrix


def scan_converted(fan, sector=CURVED, turn=None):
    """A motorised probe's sweep on a Cartesian grid, which `turn` makes oblique to the probe."""
    world, matrix = _turned_grid((130, 110, 90), (0.9, 0.7, 0.9), (-58, -16, -40), np.eye(4) if turn is None else turn)
    reach = world[..., 1] + fan.radius_mm
    in_plane = np.stack([world[..., 0], np.hypot(reach, world[..., 2]) - fan.radius_mm], axis=-1)
    swept = np.abs(np.arctan2(world[..., 2], reach)) < np.radians(fan.sweep_deg / 2)
    return echoes(in_plane, sector, world) * swept, matrix


def freehand(turn, skin=lambda x, z: 0 * x, length=50.0):
    """A linear probe's sweep over skin whose height is a function of x and z."""
    world, matrix = _turned_grid((int(length / 0.8) + 40, 110, 80), (0.8, 0.6, 0.8), (-length / 2 - 16, -15, -32), turn)
    in_plane = np.stack([world[..., 2], world[..., 1] - skin(world[..., 0], world[..., 2])], axis=-1)
    return echoes(in_plane, LINEAR, world) * (np.abs(world[..., 0]) < length / 2), matrix


def restored(voxels, matrix, order, signs):
    """The same volume in space, with its axes stored in another order and direction."""
    ijk, matrix = voxels.T.transpose(order), matrix[:, [*order, 3]]
    for axis in np.flatnonzero(np.array(signs) < 0):
        ijk = np.flip(ijk, axis)
        matrix[:, 3] += (ijk.shape[axis] - 1) * matrix[:, axis]
        matrix[:, axis] *= -1
    return np.ascontiguousarray(ijk.T), matrix


class Judge:
    """In the network's place: believes in upright planes that run along the spine, and counts what it is shown."""

    def __init__(self, along=(1, 0, 0), down=(0, 1, 0)):
        self.along, self.down, self.shown = np.array(along), np.array(down), 0

    def __call__(self, planes):
        self.shown += len(planes)
        axes = [plane.plane_to_ras[:, :2] / np.linalg.norm(plane.plane_to_ras[:, :2], axis=0) for plane in planes]
        return np.array([(u @ self.along) ** 8 * (v @ self.down > 0.7) for u, v in (each.T for each in axes)])


def bead_in(planes):
    """The centre in RAS of the saturated pixels, and the depth that the nearest plane gives it."""
    found = [(plane, plane.from_pixel(np.argwhere(plane.pixels > 240)[:, ::-1])) for plane in planes]
    centre = np.concatenate([plane.to_ras(points) for plane, points in found]).mean(axis=0)
    nearest = max(found, key=lambda pair: len(pair[1]))[0]
    return centre, nearest.depth_mm(nearest.from_ras(centre))
