import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.guidance.results import Reason
from SpineUSGuideLogic.imaging.views import VIEWS
from SpineUSGuideLogic.io import tables
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.io.write import write_plus_sequence, write_volume
from SpineUSGuideLogic.models.model_file import SHIPPED_GUIDE, read_model
from SpineUSGuideLogic.reports.finding import finding_in_words
from SpineUSGuideLogic.reports.gallery import write_gallery
from SpineUSGuideLogic.reports.reviews import Review, add_reviews, current_reviews
from SpineUSGuideLogic.study.agreement.scans import read_scans
from SpineUSGuideLogic.study.review.measuring import level_at
from SpineUSGuideLogic.study.review.session import ReviewSession


@pytest.fixture
def cohort(tmp_path, sample, sample_result, without_workers):
    """P1 has a target. P2 is the same picture with its bone and all below blanked, so it has none."""
    scans, out, mm = tmp_path / "scans", tmp_path / "out", sample_result.spacing_mm[0]
    scans.mkdir()
    pixels = sample.voxels[sample_result.best.frame].copy()
    Image.fromarray(pixels).save(scans / "P1_L3-4 PSO.png")
    pixels[round(sample_result.best.pixel[1] - 25 / mm) :] = 0
    Image.fromarray(pixels).save(scans / "P2_L3-4 PSO.png")

    def run(*words, spacing=mm):
        assert main(["cohort", str(scans), f"--out={out}", f"--spacing={spacing}", *words]) == 0

    run()
    return scans, out, run


def table(out, *columns):
    return [tuple(map(row.get, columns)) for _, row in read_table(out / "summary.csv", ["id"])]


def at_depth(session, mm):
    return tuple(session.result.planes[session.frame].to_pixel(np.array([3.0, mm])).tolist())


def test_decisions_stand_beside_the_model_and_outlive_a_new_model_and_a_new_scale(cohort, tmp_path, sample_result):
    scans, out, run = cohort
    session, ((model,), _) = ReviewSession(out, " AB "), table(out, "depth_mm")
    assert (session.row["subject"], session.point) == ("P2", None)
    with pytest.raises(InputError, match="no point to accept"):
        session.accept()
    with pytest.raises(InputError, match="outside the scan"):
        session.place(at_depth(session, -5), dragged=False)
    session.place(at_depth(session, 20), dragged=False)
    session.accept()
    session.accept()
    session.close()
    columns = "depth_mm", "reviewer_depth_mm", "review", "reviewer"
    assert table(out, *columns) == [(model, model, "accepted", "AB"), (None, "20.0", "placed", "AB")]
    session.place(at_depth(session, 48.6), dragged=True)
    session.reject("poor picture")
    session.undo()
    session.close()
    reviewed = table(out, *columns[1:], "reviewed_at")
    assert reviewed[0][:2] == ("48.6", "moved")

    other = read_model(SHIPPED_GUIDE)
    other.card.credit = "another"
    (tmp_path / "other.safetensors").write_bytes(other.to_bytes())
    shutil.rmtree(out / "P1_L3-4 PSO")
    run(f"--model={tmp_path / 'other.safetensors'}")
    assert table(out, *columns[1:], "reviewed_at") == reviewed
    run(spacing=1.05 * sample_result.spacing_mm[0])
    assert [float(depth) for (depth,) in table(out, "reviewer_depth_mm")] == pytest.approx([51.03, 21], abs=0.3)
    Image.open(scans / "P1_L3-4 PSO.png").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(scans / "P1_L3-4 PSO.png")
    session.move(-1)
    session.move(1)
    with pytest.raises(InputError, match="has changed"):
        session.picture()
    run()
    assert table(out, "review") == [("moved",), ("placed",), (None,)]


def test_a_blind_reviewer_sees_nothing_of_the_model_or_of_another_reviewer(cohort):
    _, out, _ = cohort
    first, second = ReviewSession(out, "AB"), ReviewSession(out, "CD", blind=True)
    first.move(1)
    first.accept()
    second.move(1 if second.row["subject"] == "P2" else 0)
    red, green, blue = np.moveaxis(np.asarray(second.picture().convert("RGB")), 2, 0)
    assert (second.point, second.review, (red == green).all(), (red == blue).all()) == (None, None, True, True)
    with pytest.raises(InputError):
        second.accept()
    second.place(at_depth(second, 44), dragged=False)
    second.close()
    rows = [row for _, row in read_table(out / "reviews.csv", ["reviewer"])]
    assert [(row["reviewer"], row["review_blind"]) for row in rows] == [("AB", "no"), ("CD", "yes")]


def test_reviews_become_labels_at_the_files_own_pixels(cohort, sample):
    scans, out, _ = cohort
    write_volume(scans / "P3.nrrd", sample.voxels[22:34], sample.ijk_to_ras)
    assert main(["analyze", str(scans / "P3.nrrd"), f"--out={out}"]) == 0
    session, wanted = ReviewSession(out, "AB"), {}
    session.reject("no spine")
    for depth in (44, 47):
        session.place(at_depth(session, depth), dragged=True)
        wanted[Path(session.row["input"]).name] = depth
        session.accept()
    assert main(["labels", "reviews", str(out)]) == 0
    found = {
        Path(label.file).name: (label, plane)
        for label, plane, _ in labelled_planes(out / "reviews", read_labels(out / "reviews"))
    }
    assert found.pop("P2_L3-4 PSO.png")[0].view == "none"
    depths = {
        name: plane.from_pixel(np.array(label.posterior_complexes[0]))[1] for name, (label, plane) in found.items()
    }
    assert depths == pytest.approx(wanted, abs=0.4)
    assert [label.subject for label, _ in found.values()] == ["P1", "P3"]


def test_a_kill_between_any_two_writes_loses_nothing(cohort, tmp_path, monkeypatch):
    """The folder is copied before each file is put in place, which is just what a kill would leave."""
    scans, out, run = cohort
    (scans / "P2_L3-4 PSO.png").unlink()
    session, states, replace = ReviewSession(out, "AB"), [], Path.replace
    session.move(1)
    session.accept()
    session.move(1)
    session.close()
    row, before = session.row, table(out, "id", "depth_mm", "reviewer")

    def copying_first(path, target):
        if not any(part.startswith(".writing") for part in Path(target).parts):
            states.append(shutil.copytree(out, tmp_path / f"state {len(states)}"))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copying_first)
        run("--needle=20")
        session.place(at_depth(session, 48.6), dragged=True)
        session.close()
    assert len(states) > 10
    for state in states:
        shutil.rmtree(out)
        shutil.copytree(state, out)
        assert json.loads((out / "P1_L3-4 PSO" / "result.json").read_bytes())["best"]
        assert len(current_reviews(out, row)) == 1
        assert table(out, "id", "depth_mm", "reviewer") == before
        run("--needle=20")
        assert table(out, "id", "depth_mm", "reviewer") == before
        names = sorted(path.name for path in (out / "P1_L3-4 PSO").iterdir())
        assert names == ["overlay.png", "plane.nrrd", "report.html", "result.json", "targets.mrk.json"]


def test_a_reviewer_who_has_seen_the_models_answer_is_not_recorded_as_blind(cohort):
    _, out, _ = cohort
    seeing = ReviewSession(out, "AB")
    seeing.move(1)
    seeing.accept()
    blind = ReviewSession(out, "ab", blind=True)
    for step in (-1, 1):
        blind.move(step)
        blind.place(at_depth(blind, 40), dragged=False)
    blind.close()
    assert table(out, "subject", "review_blind") == [("P1", "no"), ("P2", "yes")]


def test_a_decision_touches_no_table_and_counts_though_the_review_is_never_closed(cohort, tmp_path, capsys):
    _, out, _ = cohort
    session, needles = ReviewSession(out, "AB"), tmp_path / "needle.csv"
    needles.write_text("id,needle_depth_mm\nP1,45\nP2,45\n")
    session.reject("no spine")
    session.close()
    before = {path: path.read_bytes() for path in out.glob("*.csv")}
    session.undo()
    session.move(1)
    session.place(at_depth(session, 48.6), dragged=True)
    assert {path: path.read_bytes() for path in out.glob("*.csv")} == before

    told = re.findall(r'"words": "(.*?)"', (out / ".spineusguide" / "gallery.js").read_text())
    assert told == ["AB: rejected, no spine.", "", "AB: moved, 48.6 mm."]
    assert [scan.row.get("review") for scan in read_scans(out / "summary.csv")] == ["moved", None]
    assert re.findall(r'data-review="(.*?)"', write_gallery(out).read_text("utf-8")) == ["not reviewed", "moved"]
    assert main(["agreement", str(out), str(needles), "--json"]) == 0
    reviewer = json.loads(capsys.readouterr().out)["comparisons"][0]
    assert (reviewer["subjects"], reviewer["bias_mm"]) == (1, pytest.approx(3.6))
    assert table(out, "review") == [("moved",), (None,)]


def test_each_interspace_of_a_sweep_keeps_its_own_review(tmp_path, sweeps):
    sweep, part, out = sweeps("paramedian"), slice(0, 210, 3), tmp_path / "out"
    write_plus_sequence(tmp_path / "P1.igs.mha", sweep.pixels[part], sweep.pixel_to_ras[part], sweep.times[part])
    assert main(["analyze", str(tmp_path / "P1.igs.mha"), f"--out={out}"]) == 0
    session = ReviewSession(out, "AB")
    first, second = session.result.interspaces[:2]
    for interspace in (first, second):
        levels = {level_at(session.result, *seen) for seen in zip(interspace.frames, interspace.pixels, strict=True)}
        assert levels == {interspace.level}
        session.turn_frame(interspace.frame - session.frame)
        session.place(interspace.pixel, dragged=False)
    with pytest.raises(InputError, match="which interspace"):
        level_at(session.result, first.frame, (-900, 0))

    def reviewed():
        session.close()
        return {row["level"] for _, row in read_table(out / "interspaces.csv", ["rank"]) if "review" in row}

    assert reviewed() == {first.level, second.level} != {first.level}
    session.reject("poor picture")
    assert [review.decision for review in current_reviews(out, session.row)] == ["rejected"]
    session.undo()
    session.turn_frame(first.frame - session.frame)
    session.clear()
    assert reviewed() == {second.level}


def test_one_picture_at_two_scales_has_two_reviewed_depths(tmp_path, sample, sample_result, without_workers):
    scans, out, pixels = tmp_path / "scans", tmp_path / "out", sample.voxels[sample_result.best.frame]
    write_volume(scans / "P1.nrrd", pixels, sample.ijk_to_ras)
    assert main(["cohort", str(scans), f"--out={out}"]) == 0
    session = ReviewSession(out, "AB")
    session.place(at_depth(session, 40), dragged=False)
    write_volume(scans / "P2.nrrd", pixels, sample.ijk_to_ras * (1.015, 1.015, 1, 1))
    assert main(["cohort", str(scans), f"--out={out}"]) == 0
    assert [float(mm) for (mm,) in table(out, "reviewer_depth_mm")] == pytest.approx([40, 40.6], abs=0.15)
    session = ReviewSession(out, "AB")
    session.move(session.row["subject"] == "P1")
    session.reject("wrong scale or skin")
    assert main(["cohort", str(scans), f"--out={out}", "--needle=90"]) == 0
    assert table(out, "reviewer_depth_mm", "review") == [("40.0", "placed"), (None, "rejected")]


def test_a_review_counts_for_the_interspace_of_its_level(tmp_path):
    add_reviews(tmp_path, "px1", [Review("AB", "placed", 44.0, level="L3-L4")])
    (tmp_path / "summary.csv").write_text("id,level,depth_mm,checksum\na,L5-S1,58,px1\n")
    (tmp_path / "interspaces.csv").write_text("id,rank,level,depth_mm\na,2,L3-L4,45\n")
    (scan,) = read_scans(tmp_path / "summary.csv")
    assert [found.row.get("reviewer_depth_mm") for found in scan.found] == [None, "44.0"]


def test_a_table_that_is_open_elsewhere_costs_no_decision(cohort, monkeypatch):
    def locked(path, *_):
        raise PermissionError(13, "in use", path)

    session = ReviewSession(out := cohort[1], "AB")
    with monkeypatch.context() as patch:
        patch.setattr(tables, "write_table", locked)
        session.reject("poor picture")
        with pytest.raises(InputError, match=r"are saved.*close it"):
            session.close()
        assert len(ReviewSession(out, "AB").own) == 1
    ReviewSession(out, "AB")
    assert table(out, "review") == [(None,), ("rejected",)]


def test_a_stored_scan_is_described_and_not_advised_on(cohort):
    page = write_gallery(out := cohort[1]).read_text("utf-8")
    assert '<a href="P1_L3-4%20PSO/report.html"' in page
    row = {"view": "facet", "depth_mm": "44", "confidence": "0.9"}
    assert (
        finding_in_words(row | {"window_mm": "8"})
        == "It measured to the ligament. Its confidence in the target is 90%."
    )
    assert "to the bone" in finding_in_words(row | {"window_mm": "0.0"})
    assert not any(html.escape(advice, quote=False) in page for (advice,) in table(out, "advice"))
    assert all(finding_in_words({"reason": reason}) for reason in Reason)
    assert all(finding_in_words({"view": view}) for view in VIEWS if view != "none")
