import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from SpineUSGuideLogic import Guide, read_scan
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from Testing.benchmarks.reconstructions import paste, simulated_sweep
from Testing.imaging.alterations import Export, resized, with_banner, with_ruler
from Testing.imaging.synthetic import find_plane
from Testing.io.writers import write_video

from . import inputs
from .measuring import CHECKOUTS, HERE, command, python_in, race, slicer

# It uses only what earlier versions have too.
_VOLUME_ALONE = """
import sys, numpy
from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.imaging.scan import scan_from_array
from Testing.benchmarks.speed.scans import in_slicer, race
runs, guide, arrays = int(sys.argv[2]), Guide("cpu"), list(numpy.load(sys.argv[1]).values())
race(runs, 1, api=lambda _: guide.analyze(scan_from_array(*arrays, "")))
in_slicer(runs, *arrays)
"""


def in_slicer(runs, voxels, matrix, **options):
    node = slicer().util.addVolumeFromArray(voxels, matrix)
    from SpineUSGuideLogic.scene.jobs import analysis_job, run_through
    from SpineUSGuideLogic.scene.options import Options

    race(runs, int(runs > 1), slicer=lambda _: run_through(analysis_job(node, Options(device="cpu", **options))))
    slicer().mrmlScene.Clear(0)


def volumes(folder):
    sample = inputs.volume()
    for repeats, runs in ((1, 7), (10, 2)):
        _volume(folder, sample.voxels.repeat(repeats, 0), sample.ijk_to_ras * (1, 1, 1 / repeats, 1), runs, CHECKOUTS)


def boxes(folder):
    """A freehand sweep, reconstructed in a box that lies askew. Earlier versions cannot read it."""
    sweep = simulated_sweep(Anatomy([]), "along curved", np.random.default_rng(5))
    for voxel_mm in (0.5, 0.232):
        _volume(folder, *paste(sweep, Rotation.from_euler("xyz", (0.3, 0.6, 0.9)).as_matrix(), voxel_mm), 2, {"": HERE})


def _volume(folder, voxels, matrix, runs, checkouts):
    np.savez(path := folder / "volume.npz", voxels, matrix)
    for name, checkout in checkouts.items():
        print(" {3}{2}x{1}x{0}".format(*voxels.shape, name))
        print(python_in(checkout, _VOLUME_ALONE, path, str(runs)), end="")
    write_volume(path := folder / "volume.nrrd", voxels, matrix)
    command("analyze", path, "--out", folder / f"out-{len(voxels)}", "--device", "cpu", earlier_too=len(checkouts) > 1)


def stills(folder):
    for count in (100, 1000):
        print(f" {count} stills of about 530x370")
        inputs.write_stills(scans := folder / str(count), count)
        (scans / "labels.csv").unlink()  # its spacing would spare the check that one spacing fits all
        command(
            "analyze", scans, "--spacing", 0.25, "--out", folder / f"out-{count}", "--device", "cpu", earlier_too=True
        )
    guide, sample = Guide("cpu"), inputs.volume()
    race(200, 5, api=lambda number: guide.analyze(read_scan(scans / f"{number}.png", spacing_mm=0.25)))
    in_slicer(7, sample.voxels[30:31], sample.ijk_to_ras)


def screens(folder):
    """No spacing is given: the face is fitted, and the scale is read from the ruler."""
    sample, guide, rng = inputs.volume(), Guide("cpu"), np.random.default_rng(3)
    found = find_plane(sample.voxels[30], 0.25)
    plane = Export(found.pixels, tuple(found.plane_to_pixel[:, 2]), 0.25, 1 / found.sector.curvature)
    for factor in (1.2, 3.9):
        pixels = with_banner(with_ruler(resized(plane, factor), rng), rng).pixels
        Image.fromarray(pixels).save(path := folder / "screen.png")
        print(f" {pixels.shape[1]}x{pixels.shape[0]}, scale from the {guide.analyze(read_scan(path)).spacing_source}")
        race(
            20,
            2,
            face_and_ruler=lambda _, pixels=pixels: fit_geometry(pixels).ruler,
            api=lambda _, path=path: guide.analyze(read_scan(path)),
        )
        in_slicer(7, pixels[None], np.diag([-1.0, -1, 1, 1]))
        command("analyze", path, "--out", folder / "out", "--device", "cpu")


def clips(folder):
    guide = Guide("cpu")
    for count in (300, 3000):
        print(f" {count} frames of 640x480 in MP4")
        write_video(path := folder / f"{count}.mp4", frames := inputs.clip(count))
        race(1, 0, api=lambda _, path=path: guide.analyze(read_scan(path, spacing_mm=0.18)))
        in_slicer(1, np.array(frames), np.diag([0.18, 0.18, 1, 1]), kind="clip")
        command("analyze", path, "--spacing", 0.18, "--out", folder / "out", "--device", "cpu")
