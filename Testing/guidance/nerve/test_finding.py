"""The shipped models, on stills, synthetic clips and files."""

import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage

from SpineUSGuideLogic import NerveFinder, read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.guidance.nerve.confidence import THRESHOLDS, familiarity_of, thresholds_of
from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames, scan_from_array
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.models.model_file import SHIPPED, ModelCard, read_model
from SpineUSGuideLogic.models.nerve.nerve_model import VIEWS
from SpineUSGuideLogic.reports.nerve_overlay import draw_outlines
from SpineUSGuideLogic.training.nerve.scores import overlap
from Testing.guidance.nerve.clips import RATE, clip, nerve_patch
from Testing.guidance.nerve.conftest import ONE_NERVE
from Testing.io.writers import FORMS


def follows_its_nerve(finder, pixels, mask):
    """A nerve is shown in most frames, each under one number, and at most two outlines are of something else."""
    stream, numbers, shown, astray = finder.stream(), set(), 0, 0
    for index, (frame, truth) in enumerate(clip(pixels, mask, np.random.default_rng(1), nerve_patch(pixels, mask))):
        outlines = stream.process(frame, index / RATE).nerves
        on_nerve = [outline.id for outline in outlines if (truth[outline.window][outline.inside] == 1).mean() > 0.3]
        numbers.update(on_nerve)
        shown, astray = shown + bool(on_nerve), astray + len(outlines) - len(on_nerve)
    return shown > 20 and len(numbers) <= ndimage.label(mask == 1)[1] and astray <= 2


@pytest.mark.parametrize("method", ["guide", "paper"])
def test_nerves_keep_their_numbers_while_the_probe_slides_and_look_alikes_pass(data, stills, method):
    """On every 34th still, whatever it shows."""
    finder, files = NerveFinder("cpu", method=method), sorted((data / "nerve/images").glob("*.png"))[::34]
    assert sum(follows_its_nerve(finder, *stills(int(file.stem))) for file in files) >= 4


def test_two_nerves_have_two_numbers_and_one_that_has_gone_is_dropped(finder, stills):
    pixels, mask = stills(ONE_NERVE)
    both, stream = np.pad(np.hstack([pixels[:, 40:-40], pixels[:, -40:40:-1]]), 16), finder.stream()
    before = [stream.process(both, index / RATE) for index in range(6)][-1].nerves
    assert len({each.id for each in before}) == 2
    both[16:-16, both.shape[1] // 2 : -16] = np.median(pixels[mask == 0])
    after = [stream.process(both, index / RATE) for index in range(6, 14)][-1].nerves
    assert [each.id for each in after] == [min(before, key=lambda each: each.centre[0]).id]
    assert not stream.process(np.zeros_like(both), 1.0).outlines


def test_a_doubtful_second_nerve_is_outlined_in_a_still_but_not_in_a_clip(still):
    finder = NerveFinder("cpu")

    def reading(plane, view):
        maps = np.zeros((2, *finder.model.cells(plane)), np.float32)
        maps[0, 20:28, 5:15], maps[0, 20:26, 25:33] = 0.99, 0.58
        return maps

    finder.model.reading = reading
    sure, doubtful = finder.analyze(scan_from_array(still[0], np.eye(4), "")).frames[0].nerves
    assert 0.5 < doubtful.confidence < 0.9 < sure.confidence
    assert [nerve.box for nerve in finder.stream().process(still[0], 0.0).nerves] == [sure.box]


def test_other_anatomy_gets_advice_and_no_nerve(finder, data):
    for file in sorted((data / "other-anatomy").glob("*/*.jpg"))[::150]:
        result = finder.analyze(read_scan(file)).to_dict()
        assert (result["summary"]["nerves"], "click on" in result["advice"].lower()) == (0, True)


def test_outlines_that_move_with_the_view_are_withheld_however_sure_the_network_is(still):
    finder, scan = NerveFinder("cpu"), scan_from_array(still[0], np.eye(4), "")
    assert finder.analyze(scan).frames[0].nerves[0].confidence > 0.8
    steady = finder.model.reading
    finder.model.reading = lambda plane, view: np.roll(steady(plane, view), 12 * (view == VIEWS[-1]), axis=1)
    result = finder.analyze(scan).to_dict()
    assert (result["frames"][0]["outlines"], result["reason"]) == ([], "unfamiliar")
    assert all(region in result["advice"] for region in ("neck", "axilla", "elbow", "groin", "knee"))


def test_doubtful_readings_count_for_less_just_under_the_skin():
    readings = np.zeros((len(VIEWS), 2, 48, 48))
    readings[:, 0, 3:8, 20:30] = 1
    readings[0] *= 0.15
    assert familiarity_of(readings) < THRESHOLDS["familiar"] < familiarity_of(np.roll(readings, 15, axis=2))


def test_a_model_taught_with_version_0_1_0_is_not_asked_whether_its_region_is_familiar():
    taught = ModelCard("nerve", {}, {}, training={"started_from": {"sha256": "0"}}, format=1)
    assert thresholds_of(taught)["familiar"] == 0
    assert thresholds_of(replace(taught, training={}))["familiar"] == THRESHOLDS["familiar"]
    assert thresholds_of(read_model(SHIPPED / "nerve.safetensors").card)["familiar"] == THRESHOLDS["familiar"]


def test_nothing_is_shown_where_there_is_no_tissue(finder):
    rings = 200 * np.exp(-np.arange(300) / 30) * (1 + np.cos(np.arange(300))) / 2 + 6
    noise = np.random.default_rng(0).integers(0, 255, (300, 300))
    for pixels in (noise, rings[:, None] + noise / 50, 0 * noise):
        assert (
            not finder.analyze(scan_from_array(np.pad(pixels, 20).astype(np.uint8), np.eye(4), "")).frames[0].outlines
        )


@pytest.mark.parametrize("name", ["a.png", "mono.dcm", "a.mov", "upside down.igs.mha"])
def test_the_command_writes_masks_areas_and_an_overlay(still, tmp_path, name):
    pixels, truth = still
    FORMS[name](tmp_path / name, np.stack([pixels] * 3), 0.1)
    assert main(["nerve", str(tmp_path / name), "--out", str(tmp_path / "out"), "--spacing", "0.1"]) == 0
    (folder,) = filter(lambda path: path.is_dir(), (tmp_path / "out").glob("[!.]*"))
    masks, scan = sitk.GetArrayFromImage(sitk.ReadImage(folder / "nerve.nrrd")), read_scan(tmp_path / name)
    assert masks.shape == (len(scan), *scan[0].pixels.shape)
    upright = masks[-1][:: -1 if scan.flipped[1] else 1, :: -1 if scan.flipped[0] else 1][
        : len(truth), : truth.shape[1]
    ]
    assert min(overlap(upright == value, truth == value)["Dice"] for value in (1, 2)) > 0.7
    ((_, row),) = read_table(tmp_path / "out" / "nerves.csv", ["id"])
    assert float(row["area_mm2"]) == pytest.approx((masks[-1] == 1).sum() / 100, rel=0.1)
    assert len(read_scan(folder / ("nerve.mp4" if len(scan) > 1 else "nerve.png"))) == len(scan)


def test_a_volume_is_outlined_in_its_own_place_whichever_way_it_is_stored(still, tmp_path):
    pixels, truth = still
    matrix = np.array([[0, 0.1, 0, 5], [0, 0, -0.1, 7], [0.1, 0, 0, 9], [0, 0, 0, 1]]) * (1, 9, 1, 1)
    write_volume(tmp_path / "v.nrrd", np.stack([pixels] * 4, axis=1), matrix)
    assert main(["nerve", str(tmp_path / "v.nrrd"), "--out", str(tmp_path)]) == 0
    given, scan = (sitk.ReadImage(each) for each in (tmp_path / "v" / "nerve.nrrd", tmp_path / "v.nrrd"))
    assert given.TransformIndexToPhysicalPoint((7, 2, 9)) == pytest.approx(
        scan.TransformIndexToPhysicalPoint((7, 2, 9))
    )
    assert overlap(sitk.GetArrayFromImage(given)[:, 2] == 1, truth == 1)["Dice"] > 0.7


def test_there_are_no_square_millimetres_without_a_scale(still, tmp_path, capsys):
    Image.fromarray(still[0]).save(tmp_path / "a.png")
    assert main(["nerve", str(tmp_path / "a.png"), str(tmp_path / "absent.png"), "--json"]) == 1
    good, bad = map(json.loads, capsys.readouterr().out.splitlines())
    assert [each["area_mm2"] for each in good["frames"][0]["outlines"]] == [None, None]
    assert "does not exist" in bad["error"]


def test_an_unexpected_error_costs_only_its_own_scan(tmp_path, monkeypatch):
    def read_or_crash(name, **options):
        return read_scan(name, **options) if str(name).endswith("b.png") else 1 / 0

    monkeypatch.setattr("SpineUSGuideLogic.io.read.read_scan", read_or_crash)
    for name in ("a.png", "b.png"):
        Image.fromarray(np.random.default_rng(0).integers(0, 255, (120, 160), np.uint8)).save(tmp_path / name)
    assert main(["nerve", str(tmp_path), "--out", str(tmp_path / "out")]) == 1
    bad, good = (row for _, row in read_table(tmp_path / "out" / "nerves.csv", ["id"]))
    assert "ZeroDivisionError" in bad["error"]
    assert (good["id"], good["frames"]) == ("b", "1")


@pytest.mark.parametrize("method", ["nerve", "nerve-paper"])
def test_a_dataset_of_masks_trains_and_evaluates(tmp_path, capsys, method):
    rng, rows = np.random.default_rng(0), ["file,subject,mask,spacing_mm"]
    for number in range(5):
        mask = np.zeros((200, 200), np.uint8)
        mask[60:110, 30 + 20 * number :][:, :50] = 1
        Image.fromarray(np.pad(rng.integers(30, 90, mask.shape, np.uint8) + 120 * mask, 9)).save(
            tmp_path / f"{number}.png"
        )
        Image.fromarray(np.pad(mask, 9)).save(tmp_path / f"{number}-mask.png")
        rows.append(f"{number}.png,{number},{number}-mask.png,0.1")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    epochs = "--epochs=8" if method == "nerve" else "--epochs=25"
    assert main(["train", method, str(tmp_path), "--out", str(tmp_path / "m"), epochs, "--rate", "0.002"]) == 0
    assert main(["evaluate", str(tmp_path), "--model", str(tmp_path / "m"), "--out", str(tmp_path / "report")]) == 0
    scores = json.loads(capsys.readouterr().out)["scores"]
    assert (scores[0]["figure"], scores[0]["n"], scores[0]["value"] > 0.6) == ("Dice", 1, True)
    of_area = {row["figure"]: row["value"] for row in scores if row["figure"].startswith("area")}
    assert of_area["area, bias (mm2)"] == pytest.approx(of_area["area, bias (%)"] / 100 * 25)
    assert main(["analyze", str(tmp_path / "0.png"), "--json", "--model", str(tmp_path / "m")]) == 1
    assert "does not read spines" in capsys.readouterr().err


def test_a_frozen_stream_says_so_and_a_clip_does_not(finder, still):
    stream, pixels = finder.stream(), still[0]
    *_, last = live = [stream.process(pixels, index / 10) for index in range(7)]
    assert (live[0].reason != "frozen", last.reason, bool(last.nerves)) == (True, "frozen", True)
    assert draw_outlines(pixels, last) != draw_outlines(pixels, replace(last, reason=None))
    assert stream.process(np.roll(pixels, 3, axis=1), 0.7).reason is None
    clip = clip_from_frames([Frame(pixels, time=index / 2) for index in range(3)], "")
    assert finder.analyze(clip).frames[-1].reason is None
