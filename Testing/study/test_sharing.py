import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import binary_closing

from SpineUSGuideLogic import InputError, read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.imaging.native import NativeFrames
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
from SpineUSGuideLogic.io.write import write_plus_sequence, write_volume
from SpineUSGuideLogic.study.cohort.roster import correct, read_roster
from SpineUSGuideLogic.study.sharing.masking import Masking, _check_skin, mask_scan
from SpineUSGuideLogic.study.sharing.text import Overview, find_text
from Testing.io.writers import FORMS


@pytest.fixture
def scans(tmp_path, sample, sample_result):
    """A DICOM clip with a name burnt in above and below, a volume, and a recording that is upside down."""
    folder, mm, best = tmp_path / "scans", sample_result.spacing_mm[0], sample_result.best.frame
    (folder / "Doe").mkdir(parents=True)
    screen = Image.new("L", (484, 420))
    screen.paste(Image.fromarray(sample.voxels[best]))
    for place in ((2, 2), (190, 395)):
        ImageDraw.Draw(screen).text(place, "DOE, JANE", 255, font_size=14)
    FORMS["mono.dcm"](folder / "Doe" / "Jane.dcm", np.stack([screen] * 3), mm)
    write_volume(folder / "Roe.nrrd", sample.voxels[max(best - 8, 0) : best + 8], sample.ijk_to_ras)
    frames, pose = sample.voxels[[best] * 3, ::-1], sample.ijk_to_ras * (1, -1, 1, 1)
    write_plus_sequence(
        folder / "Poe.igs.mha", frames, [pose, pose, None], 1.8e9 + np.arange(3) / 9, (mm, mm), (False, True)
    )
    (folder / "labels.csv").write_text(
        "file,subject,frame,rater,targets,note,anatomy,posterior_seen\n"
        "Doe/Jane.dcm,Doe,1,Smith,(5 6),Jane again,Jane has scoliosis,not in Jane\n"
    )
    return folder


def share(scans, name="out", key="key.json"):
    return main(["share", str(scans), "--out", str(scans.parent / name), "--key", str(scans.parent / key)])


def test_only_the_sector_its_calibration_and_the_labels_leave(scans, guide):
    assert share(scans) == 0
    out, names = scans.parent / "out", json.loads((scans.parent / "key.json").read_text())["names"]
    for path in filter(lambda path: path.is_file(), out.rglob("*")):
        text = str(path.relative_to(out)).encode() + path.read_bytes()[: None if path.suffix == ".csv" else 700]
        assert not any(word in text for word in (b"Doe", b"Jane", b"Roe", b"Smith", b"Secret", b"18000000"))
    labels = {names[each.subject]: each for each in read_labels(out)}
    assert (labels["Doe"].frame, labels["Doe"].targets, names[labels["Doe"].rater]) == (1, ((5, 6),), "Smith")
    pixels = read_scan(out / labels["Doe"].file)[0].pixels
    assert not pixels[:20, :80].any()
    assert not pixels[390:].any()
    for subject, file in (("Doe", "Doe/Jane.dcm"), ("Roe", "Roe.nrrd"), ("Poe", "Poe.igs.mha")):
        before, after = (guide.analyze(read_scan(each)) for each in (scans / file, out / labels[subject].file))
        assert (after.kind, after.best.depth_mm) == (before.kind, pytest.approx(before.best.depth_mm, abs=0.3))
    assert (out / "contact-sheet.html").read_text().count("<figure>") == 6
    before, after = (read_scan(each)[0].pixel_to_ras for each in (scans / "Poe.igs.mha", out / labels["Poe"].file))
    assert after == pytest.approx(before)


def test_pseudonyms_follow_the_key_and_the_key_stays_out(scans, capsys):
    def subjects(name, key):
        assert share(scans, name, key) == 0
        return {each.subject for each in read_labels(scans.parent / name)}

    first = subjects("a", "key.json")
    assert first == subjects("b", "key.json")
    assert not first & subjects("c", "other.json")
    for name, key, cause in (
        ("d", "d/key.json", "outside"),
        ("a", "key.json", "not empty"),
        ("e", "scans/labels.csv", "not a key"),
    ):
        assert share(scans, name, key) == 1
        assert cause in capsys.readouterr().err


def test_a_mask_keeps_nothing_from_around_the_sector(scans):
    Image.fromarray(read_scan(scans / "Doe" / "Jane.dcm")[0].pixels > 128).save(scans / "painted.png")
    (scans / "labels.csv").write_text("file,subject,frame,mask\nDoe/Jane.dcm,Doe,1,painted.png\n")
    assert share(scans) == 0
    out = scans.parent / "out"
    ((_, _, mask),) = labelled_planes(out, [each for each in read_labels(out) if each.mask])
    assert (mask.any(), mask[:20, :80].any(), mask[390:].any()) == (True, False, False)


def test_the_files_times_do_not_tell_the_order_of_their_names(tmp_path, sample):
    (scans := tmp_path / "scans").mkdir()
    for name in "abcdefgh":
        Image.fromarray(sample.voxels[0]).save(scans / f"{name}.png")
    assert share(scans) == 0
    times = [path.stat().st_mtime_ns for path in sorted((tmp_path / "out").glob("*/*.nrrd"))]
    assert (len(times), times) == (8, sorted(times))


def copy_of(tmp_path):
    assert share(tmp_path / "scans") == 0
    (label,) = read_labels(tmp_path / "out")
    return read_scan(tmp_path / "out" / label.file)


def lettered(pixels, place, turn=0):
    """With a name in white, and where its strokes are."""
    ink, layer = Image.new("L", (110, 20)), Image.new("L", pixels.shape[::-1])
    ImageDraw.Draw(ink).text((2, 2), "DOE, JANE 0417", 255, font_size=14)
    layer.paste(ink.rotate(turn, expand=True), place)
    return np.maximum(pixels, layer), np.asarray(layer) > 100


def test_a_volume_of_nothing_but_echoes_leaves_whole(tmp_path, sample):
    """The probe sinks from plane to plane. Blanking its bright layers as text made the copy's depth 12 mm too small."""
    voxels = np.stack([np.roll(plane, 2 * at, axis=0) for at, plane in enumerate(sample.voxels[18:38])])
    write_volume(tmp_path / "scans" / "a.nrrd", voxels, sample.ijk_to_ras)
    assert np.array_equal(copy_of(tmp_path).volume.voxels, voxels)


def test_a_screens_text_goes_whichever_way_its_volume_is_cut_for_labelling(sample):
    planes = [lettered(plane, (2, 2)) for plane in sample.voxels[24:33]]
    scan = scan_from_array(np.stack([pixels for pixels, _ in planes]), sample.ijk_to_ras, "a")
    assert not mask_scan(NativeFrames(scan, 0)).pixels()[:, planes[0][1]].any()


def test_a_volume_of_screens_loses_its_text_and_keeps_its_depth(tmp_path, sample, guide):
    planes = [lettered(plane, (2, 2)) for plane in sample.voxels[24:33]]
    write_volume(path := tmp_path / "scans" / "a.nrrd", np.stack([pixels for pixels, _ in planes]), sample.ijk_to_ras)
    copy = copy_of(tmp_path)
    assert not copy.volume.voxels[:, planes[0][1]].any()
    assert guide.analyze(copy).best.depth_mm == pytest.approx(guide.analyze(read_scan(path)).best.depth_mm, abs=0.3)


def test_a_volume_whose_skin_would_move_is_refused(sample):
    frames = NativeFrames(scan_from_array(sample.voxels[24:33], sample.ijk_to_ras, "a"), 2)
    lower = np.roll(sample.voxels[28] > 0, 25, axis=0)
    with pytest.raises(InputError, match="other depths"):
        _check_skin(Masking(frames, binary_closing(lower, iterations=4), Overview.of(frames), None))


@pytest.mark.parametrize(("turn", "shown_in"), [(90, range(12)), (0, [3]), (0, range(7, 11))])
def test_text_is_found_sideways_and_in_part_of_a_clip(sample, turn, shown_in):
    frames = sample.voxels[22:34].copy()
    for at in shown_in:
        frames[at], strokes = lettered(frames[at], (190, 215), turn)
    clip = NativeFrames(scan_from_array(frames, np.eye(4), "a", kind="clip"))
    found = find_text(clip, Overview.of(clip))
    assert found[strokes].all()
    assert not found[:190].any()


def test_what_was_left_out_of_the_study_is_not_shared_and_corrections_hold(tmp_path, sample):
    (scans := tmp_path / "scans").mkdir()
    for name in ("P1", "P2", "IMG_7"):
        Image.fromarray(sample.voxels[28]).save(scans / f"{name}.png")
    read_roster(scans, results := tmp_path / "results")
    correct(scans, results, "P2.png", "use", "no")
    correct(scans, results, "IMG_7.png", "subject", "P1")
    out, key = tmp_path / "out", tmp_path / "key.json"
    assert main(["share", str(scans), f"--out={out}", f"--key={key}", f"--results={results}"]) == 0
    assert sorted(json.loads(key.read_text())["names"].values()) == ["IMG_7.png", "P1", "P1.png"]
    assert len(list(out.glob("*/*.nrrd"))) == 2


def test_a_scan_that_was_left_out_is_known_in_a_copy_and_under_another_name(tmp_path, sample):
    (scans := tmp_path / "scans").mkdir()
    for number in (1, 2):
        Image.fromarray(sample.voxels[28 + number]).save(scans / f"P{number}.png")
    read_roster(scans, results := tmp_path / "results")
    correct(scans, results, "P2.png", "use", "no")
    table, copy = (results / "scans.csv").read_bytes(), shutil.copytree(scans, tmp_path / "copy")
    (copy / "P2.png").rename(copy / "P3.png")
    out, key = tmp_path / "out", tmp_path / "key.json"
    assert main(["share", str(copy), f"--out={out}", f"--key={key}", f"--results={results}"]) == 0
    assert sorted(json.loads(key.read_text())["names"].values()) == ["P1", "P1.png"]
    assert (results / "scans.csv").read_bytes() == table


def test_a_list_of_scans_that_a_cohort_accepts_is_shared_by_workers_and_two_sites_stay_apart(tmp_path, sample):
    for frame, name in enumerate(("Site A/P01", "Site B/P01", "IMG_7"), 28):
        write_volume(tmp_path / "scans" / f"{name}.nrrd", sample.voxels[frame], sample.ijk_to_ras)
    (tmp_path / "scans" / "labels.csv").write_text(
        "file,subject,level,view,frame\nIMG_7.nrrd,P02,L3/4,PSO,best\nSite A/P01.nrrd,,L45,TM,\n,P03,,,\n"
    )
    assert (
        main(["share", str(tmp_path / "scans"), f"--out={tmp_path / 'out'}", f"--key={tmp_path / 'k'}", "--jobs=2"])
        == 0
    )
    names = json.loads((tmp_path / "k").read_text())["names"]
    levels = {names[label.subject]: label.level for label in read_labels(tmp_path / "out")}
    assert levels == {"P02": "L3-L4", "Site A P01": "L4-L5", "Site B P01": None}


def test_sites_that_are_shared_in_turn_keep_their_own_pseudonyms(tmp_path, sample):
    for frame, site in enumerate("AB", 28):
        write_volume(tmp_path / "scans" / f"Site {site}" / "P01.nrrd", sample.voxels[frame], sample.ijk_to_ras)
    read_roster(tmp_path / "scans", results := tmp_path / "results")
    for site in "AB":
        options = f"--out={tmp_path / site}", f"--key={tmp_path / 'k'}", f"--results={results}"
        assert main(["share", str(tmp_path / "scans" / f"Site {site}"), *options]) == 0
    assert len({label.subject for site in "AB" for label in read_labels(tmp_path / site)}) == 2


def test_namesakes_that_are_shared_in_turn_without_a_cohort_stay_apart_and_a_moved_folder_does_not(tmp_path, sample):
    def pseudonyms(folder, **frames):
        for name, frame in frames.items():
            write_volume(tmp_path / folder / f"{name}.nrrd", sample.voxels[frame], sample.ijk_to_ras)
        shutil.rmtree(out := tmp_path / "out", ignore_errors=True)
        assert main(["share", str(tmp_path / folder), f"--out={out}", f"--key={tmp_path / 'k'}", "--keep-text"]) == 0
        return {label.subject for label in read_labels(out)}

    leeds, york = pseudonyms("Leeds/scans", P01=28), pseudonyms("York/scans", P01=29)
    assert leeds != york
    assert pseudonyms("York/USB stick 2", P01=30) == york
    assert pseudonyms("archive", P01_again=31, P01_first=29) == york
    assert pseudonyms("Leeds/scans") == leeds


def test_a_page_of_patient_details_is_left_out(scans, capsys):
    page = Image.new("L", (800, 600), 40)
    ImageDraw.Draw(page).rectangle((100, 80, 700, 520), 90)
    ImageDraw.Draw(page).text((120, 100), "DOE, JANE", 255, font_size=24)
    page.save(scans / "details.png")
    assert share(scans) == 1
    assert "details.png: much of it is one flat grey" in capsys.readouterr().err
    assert len(read_labels(scans.parent / "out")) == 3
