import numpy as np
from PIL import Image

from SpineUSGuideLogic import Guide, read_scan
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from SpineUSGuideLogic.io.write import write_volume
from Testing.imaging.alterations import Export, resized, with_banner, with_ruler
from Testing.imaging.synthetic import find_plane
from Testing.io.writers import write_video

from . import inputs
from .measuring import CHECKOUTS, command, python_in, race, slicer

# It uses only what version 0.1.0 has too.
_VOLUME_IN_SLICER = """
import sys, numpy
from Testing.benchmarks.speed.scans import in_slicer
in_slicer(9, *numpy.load(sys.argv[1]).values())
"""


def in_slicer(runs, voxels, matrix, **options):
    node = slicer().util.addVolumeFromArray(voxels, matrix)
    from SpineUSGuideLogic.scene.jobs import analysis_job, run_through
    from SpineUSGuideLogic.scene.options import Options

    race(runs, int(runs > 1), slicer=lambda _: run_through(analysis_job(node, Options(device="cpu", **options))))
    slicer().mrmlScene.Clear(0)


def volumes(folder):
    sample, guide = inputs.volume(), Guide("cpu")
    np.savez(folder / "volume.npz", sample.voxels, sample.ijk_to_ras)
    for name, checkout in CHECKOUTS.items():
        print(
            f" {name}the sample in a Slicer of its own\n",
            python_in(checkout, _VOLUME_IN_SLICER, folder / "volume.npz"),
            sep="",
            end="",
        )
    large = inputs.resized(sample.voxels, (512, 512))
    for voxels, runs in ((sample.voxels, 7), (large[np.arange(256) * 60 // 256], 3), (sample.voxels.repeat(10, 0), 2)):
        print(" {2}x{1}x{0}".format(*voxels.shape))
        matrix = sample.ijk_to_ras * (*np.divide(sample.voxels.shape, voxels.shape)[::-1], 1)
        scan = scan_from_array(voxels, matrix, "")
        race(runs, 1, api=lambda _, scan=scan: guide.analyze(scan))
        in_slicer(runs, voxels, matrix)
        write_volume(folder / "volume.nrrd", voxels, matrix)
        command("analyze", folder / "volume.nrrd", "--out", folder / "out", "--device", "cpu", earlier_too=runs == 7)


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
