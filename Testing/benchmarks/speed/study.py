import shutil
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

import numpy as np

from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.tables import write_table
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.study.review.session import ReviewSession

from . import inputs
from .measuring import command, race, slicer


def simulator(folder):
    for layout, count in (("beam", 300), ("beam", 3000), ("picture", 100), ("picture", 1000)):
        print(f" {count} frames")
        command("simulate", "dataset", "--layout", layout, "--frames", count, "--out", folder / f"{layout}-{count}")


def study(folder):
    sample = inputs.volume()
    write_volume(folder / "volume.nrrd", sample.voxels, sample.ijk_to_ras)
    for size in (1, 10):
        print(f" {4 * size} volumes, {100 * size} labelled stills")
        (work := folder / str(size)).joinpath("scans").mkdir(parents=True)
        for number in range(4 * size):
            shutil.copy(folder / "volume.nrrd", work / f"scans/{number}.nrrd")
        command("cohort", work / "scans", "--out", work / "cohort", "--device", "cpu")
        inputs.write_stills(work / "stills", 100 * size)
        command("evaluate", work / "stills", "--out", work / "scores", "--device", "cpu")
        command("share", work / "stills", "--out", work / "shared", "--key", work / "key.csv")


def review(folder):
    for count in (100, 1000):
        print(f" {count} stills")
        inputs.write_stills(scans := folder / str(count), count)
        command("cohort", scans, "--out", out := folder / f"out-{count}", "--device", "cpu")
        race(3, 0, opening=lambda _, out=out: ReviewSession(out, "A"))
        _through_scans(ReviewSession(out, "A"))
        command("labels", "reviews", out)


def _through_scans(session):
    slicer()
    from SpineUSGuideLogic.scene.review_view import ReviewView

    session.move(len(session.rows) * 2 // 3)  # past the doubtful ones, which have nothing to accept

    race(10, 1, next_picture=lambda _: session.picture(), decision=lambda _: session.accept())
    view = ReviewView(session, print)
    race(10, 1, slicer_next_scan=lambda _: view.show(), slicer_decision=lambda _: session.accept())
    view.close()


def agreement(folder):
    rng = np.random.default_rng(0)
    for count in (200, 2000):
        print(f" {count} subjects")
        depths, tables = rng.uniform(30, 80, count), [folder / "summary.csv", folder / "needle.csv"]
        for table, column in zip(tables, ("depth_mm", "needle_depth_mm"), strict=True):
            rows = [{"id": f"s{at}", column: round(mm + rng.normal(0, 2), 1)} for at, mm in enumerate(depths)]
            write_table(table, ["id", column], rows)
        words = ["agreement", *tables]
        race(3, 1, api=lambda _, words=words: _quietly(*words, "--json"))
        command(*words, "--json")
        command(*words, "--out", folder / f"report-{count}")
        slicer()
        from SpineUSGuideLogic.scene.child import command_job
        from SpineUSGuideLogic.scene.jobs import run_through

        race(1, 0, slicer=lambda _, words=words: run_through(command_job([*words, "--out", folder / "from Slicer"])))


def _quietly(*words):
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        assert main([*map(str, words)]) == 0
