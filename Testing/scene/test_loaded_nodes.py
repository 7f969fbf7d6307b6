"""Nodes as Slicer's own readers make them give the command line's numbers."""

from types import SimpleNamespace

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from PIL import ExifTags, Image

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.io.write import write_plus_sequence
from SpineUSGuideLogic.scene import scans
from SpineUSGuideLogic.scene.jobs import analysis_job, run_through
from SpineUSGuideLogic.scene.options import Options
from SpineUSGuideLogic.scene.volumes import snapshot_of
from Testing.imaging.alterations import Export, with_ruler
from Testing.imaging.synthetic import rotation
from Testing.io.test_volume_files import SPACING, VOXELS, one_position
from Testing.io.writers import FORMS, region, write_dicom


@pytest.fixture
def frames(sample, sample_result):
    return sample.voxels[sample_result.best.frame - 1 :][:3], sample_result.spacing_mm[0]


def assert_same(analysis, result):
    assert analysis["result"]["kind"] == result.kind
    assert analysis["result"]["best"]["depth_mm"] == pytest.approx(result.best.depth_mm, abs=0.01)
    assert analysis.node("depth-1").GetLineLengthWorld() == pytest.approx(result.best.depth_mm, abs=0.01)


@pytest.mark.parametrize("name", ["a.igs.mha", "a.igs.nrrd", "a.nii.gz", "mono.dcm", "rgb.dcm"])
def test_a_file_loaded_as_a_volume(scene, guide, frames, tmp_path, name):
    FORMS[name](tmp_path / name, *frames)
    node = slicer.modules.volumes.logic().AddArchetypeVolume(str(tmp_path / name), "loaded", 4)  # a single file
    assert_same(run_through(analysis_job(node, Options())), guide.analyze(read_scan(tmp_path / name)))


def test_a_volume_that_slicer_gave_unit_spacing_takes_its_files(scene, tmp_path, monkeypatch):
    one_position(tmp_path / "a")
    monkeypatch.setattr(
        slicer, "dicomDatabase", SimpleNamespace(fileForInstance={"1.2": str(tmp_path / "a")}.get), False
    )
    node = slicer.util.addVolumeFromArray(VOXELS, np.diag([-1.0, -1, 1, 1]))
    node.SetAttribute("DICOM.instanceUIDs", "1.2")
    scan = scans.scan_of(node, snapshot_of(node), Options())
    assert (scan.volume.spacing, scan.matches_header) == (pytest.approx(SPACING), False)


def test_a_colour_picture_with_unit_spacing_needs_the_users_scale(scene, guide, frames, tmp_path):
    FORMS["a.png"](tmp_path / "a.png", *frames)
    node = slicer.util.addVolumeFromArray(np.dstack([frames[0][0]] * 3)[None], nodeClassName="vtkMRMLVectorVolumeNode")
    assert run_through(analysis_job(node, Options()))["result"]["best"]["depth_mm"] is None
    analysis = run_through(analysis_job(node, Options(spacing_mm=(frames[1],) * 2)))
    assert_same(analysis, guide.analyze(read_scan(tmp_path / "a.png", spacing_mm=frames[1])))


def test_a_sequence_is_a_clip_in_the_scene_and_in_its_file(scene, guide, frames, tmp_path):
    sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode")
    for index, pixels in enumerate(frames[0]):
        frame = slicer.util.addVolumeFromArray(pixels[None], np.diag([frames[1], frames[1], 1, 1]))
        sequence.SetDataNodeAtValue(frame, str(index / 20))
        scene.RemoveNode(frame)
    browser = scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
    browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
    slicer.modules.sequences.logic().UpdateProxyNodesFromSequences(browser)
    analysis = run_through(analysis_job(browser.GetProxyNode(sequence), Options()))

    storage = scene.AddNewNodeByClass("vtkMRMLVolumeSequenceStorageNode")
    storage.SetFileName(str(tmp_path / "a.seq.nrrd"))
    assert storage.WriteData(sequence)
    scan = read_scan(tmp_path / "a.seq.nrrd")
    assert (scan.kind, scan[2].time) == ("clip", 0.1)
    assert_same(analysis, guide.analyze(scan))


def add_sequence(scene, browser, nodes, source=None):
    sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode")
    sequence.SetAttribute("Sequences.Source", source)
    for index, node in enumerate(nodes):
        sequence.SetDataNodeAtValue(node, f"{index / 20:.3f}")
        scene.RemoveNode(node)
    browser.AddSynchronizedSequenceNode(sequence)
    slicer.modules.sequences.logic().UpdateProxyNodesFromSequences(browser)
    return browser.GetProxyNode(sequence)


@pytest.mark.parametrize("has_scale", [True, False])
def test_a_cine_from_the_dicom_database_has_its_regions_scale_or_none(
    scene, guide, frames, tmp_path, monkeypatch, has_scale
):
    pixels, mm = frames
    box = (0, 0, pixels.shape[2] - 1, pixels.shape[1] - 1)
    regions = [region(box, mm), region((200, 150, 260, 200), mm if has_scale else mm / 2, kind=2 if has_scale else 1)]
    write_dicom(tmp_path / "a", pixels, SequenceOfUltrasoundRegions=regions, PixelSpacing=[0.28, 0.28], FrameTime=50)
    monkeypatch.setattr(
        slicer, "dicomDatabase", SimpleNamespace(fileForInstance={"1.2": str(tmp_path / "a")}.get), False
    )
    nodes = [slicer.util.addVolumeFromArray(frame[None], np.diag([-0.28, -0.28, 1, 1])) for frame in pixels]
    for node in nodes:
        node.SetAttribute("DICOM.instanceUIDs", "1.2")
    proxy = add_sequence(scene, scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode"), nodes)
    analysis = run_through(analysis_job(proxy, Options()))
    if has_scale:
        assert_same(analysis, guide.analyze(read_scan(tmp_path / "a")))
    else:
        assert analysis["result"]["best"]["depth_mm"] is None


@pytest.mark.parametrize("is_placed", [True, False])
def test_a_recording_from_slicerigsio_has_its_scale_and_poses(scene, guide, frames, tmp_path, is_placed):
    pixels, mm = frames
    poses = [rotation(10, 20, 30) @ np.diag([mm, mm, mm, 1]) + np.eye(4, k=3) * index for index in range(3)]
    write_plus_sequence(tmp_path / "a.igs.mha", pixels, poses, np.arange(3) / 20, (mm, mm))
    browser = scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
    proxy = add_sequence(scene, browser, [slicer.util.addVolumeFromArray(frame[None]) for frame in pixels], "Image")
    transforms = [scene.AddNewNodeByClass("vtkMRMLLinearTransformNode") for _ in poses]
    for node, pose in zip(transforms, poses, strict=True):
        slicer.util.updateTransformMatrixFromArray(node, pose)
    parent = add_sequence(scene, browser, transforms, "ImageToReference")
    if is_placed:
        proxy.SetAndObserveTransformNodeID(parent.GetID())
    analysis, result = run_through(analysis_job(proxy, Options())), guide.analyze(read_scan(tmp_path / "a.igs.mha"))
    assert_same(analysis, result)
    assert analysis["result"]["best"]["ras_mm"] == pytest.approx(result.best.ras_mm, abs=0.01)


def test_a_picture_takes_its_scale_from_its_ruler_and_not_from_its_print_resolution(
    scene, guide, frames, sample_result, tmp_path
):
    plane = Export(frames[0][1], sample_result.face.pixel, frames[1], 40)
    Image.fromarray(with_ruler(plane, np.random.default_rng(3)).pixels).save(
        tmp_path / "a.jpg", dpi=(130, 130), quality=95
    )
    # slicer-core has no JPEG reader, so the node is loaded from what ITK makes of the file.
    sitk.WriteImage(sitk.ReadImage(tmp_path / "a.jpg"), tmp_path / "a.nrrd")
    node = slicer.modules.volumes.logic().AddArchetypeVolume(str(tmp_path / "a.nrrd"), "loaded", 4)
    node.GetStorageNode().SetFileName(str(tmp_path / "a.jpg"))
    analysis = run_through(analysis_job(node, Options()))
    assert analysis["result"]["spacing_source"] == "ruler"
    assert_same(analysis, guide.analyze(read_scan(tmp_path / "a.jpg")))


@pytest.mark.parametrize("orientation", [3, 6])
def test_outlines_are_made_on_a_turned_photograph_as_it_is_shown(scene, sample, tmp_path, monkeypatch, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(sample.voxels[0]).save(tmp_path / "turned.jpg", exif=exif)
    node = slicer.util.addVolumeFromArray(sample.voxels[:1], np.diag([-1.0, -1, 1, 1]), "turned")
    monkeypatch.setattr(scans, "_file_of", lambda node: tmp_path / "turned.jpg")  # these libraries cannot load a JPEG
    from_file, as_shown = (read(node, snapshot_of(node), Options()) for read in (scans.scan_of, scans.scan_as_shown))
    assert not np.array_equal(from_file[0].pixels, sample.voxels[0])
    assert np.array_equal(as_shown[0].pixels, sample.voxels[0])
