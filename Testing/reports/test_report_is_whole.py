"""The agreement report is made again in its folder, by runs that are killed or overlap."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.reports.page import Page


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Makes the report for needles that went `deeper` mm. Its figures are their points alone, as drawing is slow."""

    def savefig(figure, file, **_):
        file.write(str([dots.get_offsets().tolist() for axes in figure.axes for dots in axes.collections]).encode())

    monkeypatch.setattr(Figure, "savefig", savefig)
    (tmp_path / "summary.csv").write_text("id,depth_mm\n1,41\n2,50\n3,62\n4,47\n")

    def run(out, deeper):
        rows = [f"{number},{mm + deeper}" for number, mm in enumerate((44, 49, 65, 50), 1)]
        (table := tmp_path / f"needle-{deeper}.csv").write_text("\n".join(["id,needle_depth_mm", *rows]))
        assert main(["agreement", str(tmp_path / "summary.csv"), str(table), f"--out={tmp_path / out}"]) == 0
        return files_of(tmp_path / out)

    return run


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_kill_at_any_moment_leaves_no_mixed_report_and_the_next_run_mends_it(report, tmp_path, monkeypatch):
    old, new, out = report("out", 0), report("alone", 5), tmp_path / "out"
    (out / "methods.txt").write_text("my wording")
    replace, killed = Path.replace, []

    def watched(path, target):
        """What is on the disk before each file lands is what a kill would leave."""
        killed.append(shutil.copytree(out, tmp_path / f"killed-{len(killed)}"))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", watched)
        report("out", 5)
    assert len(killed) > len(new)
    for files in map(files_of, killed):
        assert b"my wording" in files.values()
        assert "agreement.html" not in files or files == old | {"methods.txt": b"my wording"}
    for folder in killed[-1], killed[len(killed) // 2], killed[len(killed) // 2 + 1]:
        assert report(folder.name, 5) == new | {"methods-earlier.txt": b"my wording"}


def test_a_run_that_another_overtakes_leaves_its_own_report_whole(report, monkeypatch):
    alone, picture, overtaken = report("alone", 0), Page.picture, []

    def late(page, path, *width):
        if path.stem == "bland-altman" and not overtaken:
            overtaken.append(True)
            report("out", 5)
        picture(page, path, *width)

    monkeypatch.setattr(Page, "picture", late)
    assert report("out", 0) == alone
    assert overtaken


def test_pages_written_at_once_take_turns(tmp_path):
    def write(number):
        page = Page(tmp_path, str(number))
        for name in "abcdef":
            page.table(name, [{"run": number}])
        page.write("page.html")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(8)))
    files = files_of(tmp_path)
    assert len(files) == 7
    assert len({files[f"{name}.csv"] for name in "abcdef"}) == 1
