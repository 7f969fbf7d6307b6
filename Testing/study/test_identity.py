"""Files are renamed, moved, copied and replaced between runs. What was decided and measured stays with the pixels."""

import json
import os
import random
import shutil

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.identity import PixelIndex
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.reports.folders import claim_folders
from SpineUSGuideLogic.study.cohort.roster import correct, read_roster
from SpineUSGuideLogic.study.review.session import ReviewSession


def save(path, shade):
    """Of one size and one date, so that only the pixels tell them apart."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full((8, 8), shade, np.uint8)).save(path)
    os.utime(path, ns=(10**18, 10**18))


class Folder:
    """A user's folder of scans, each of one shade."""

    CHANGES = ("add", "rename", "swap", "convert", "copy", "replace", "move_all", "copy_all")

    def __init__(self, root, rng):
        self.root, self.rng, self.path, self.count = root, rng, root / "scans", 0
        for _ in range(4):
            self.add()

    def scans(self):
        return {path: Image.open(path).getpixel((0, 0)) for path in sorted(self.path.rglob("*.*"))}

    def _any(self):
        return self.rng.choice(list(self.scans()))

    def _number(self):
        self.count += 1
        return self.count

    def _new_path(self, ending=".bmp"):
        (folder := self.path / self.rng.choice(["", "Day 1", "Day 2"])).mkdir(parents=True, exist_ok=True)
        return folder / f"P{self._number()}{ending}"

    def add(self):
        save(self._new_path(), self._number())

    def rename(self):
        path = self._any()
        path.rename(self._new_path(path.suffix))

    def swap(self):
        one = self._any()
        other = self.rng.choice([path for path in self.scans() if path.suffix == one.suffix])
        shades = self.scans()
        save(one, shades[other])
        save(other, shades[one])

    def convert(self):
        path, shades = self._any(), self.scans()
        path.unlink()
        save(self._new_path(".png"), shades[path])

    def copy(self):
        path = self._any()
        shutil.copy(path, self._new_path(path.suffix))

    def replace(self):
        save(self._any(), self._number())

    def move_all(self):
        self.path = self.path.rename(self.root / f"USB {self._number()}")

    def copy_all(self):
        self.path = shutil.copytree(self.path, self.root / f"USB {self._number()}")


@pytest.mark.parametrize("seed", range(20))
def test_decisions_and_results_stay_with_the_pixels(tmp_path, seed):
    rng, out = random.Random(seed), tmp_path / "out"
    folder, subjects, left_out, owners, seen, names = Folder(tmp_path, rng), {}, set(), {}, set(), set()
    changes = [getattr(folder, name) for name in Folder.CHANGES]
    for _ in range(8):
        shades = folder.scans()
        entries = {folder.path / entry.file: entry for entry in read_roster(folder.path, out) if not entry.gone}
        assert entries.keys() == shades.keys()
        for path, entry in entries.items():
            assert entry.use == (shades[path] not in left_out)
            assert (entry.naming.subject if entry.named_by == "user" else None) == subjects.get(shades[path])
            if shades[path] not in seen:
                assert (entry.naming.subject is None) == (entry.file in names)
        rows = [row["pixels"] for _, row in read_table(out / "scans.csv", ["file"])]
        for (path, shade), place in zip(shades.items(), claim_folders(list(map(str, shades)), out), strict=True):
            assert owners.setdefault(place, shade) == shade
            assert place.exists() or shade not in seen or rows.count(entries[path].pixels) > 1
            place.mkdir(exist_ok=True)
            result = {"input": str(path), "error": None, "provenance": {"checksum": entries[path].pixels}}
            (place / "result.json").write_text(json.dumps(result))
        seen, names = seen | set(shades.values()), {row["file"] for _, row in read_table(out / "scans.csv", ["file"])}
        path = rng.choice(list(shades))
        if rows.count(entries[path].pixels) == 1:  # a copy that is listed has decisions of its own
            if rng.random() < 0.5:
                left_out.add(shades[path])
                correct(folder.path, out, entries[path].file, "use", "no")
            else:
                subjects[shades[path]] = f"Q{shades[path]}"
                correct(folder.path, out, entries[path].file, "subject", subjects[shades[path]])
        for change in rng.choices(changes, k=2):
            change()


def test_the_next_stick_neither_takes_nor_replaces_the_last_patient(
    tmp_path, sample, sample_result, without_workers, capsys
):
    scans, out, table = tmp_path / "stick", tmp_path / "out", tmp_path / "needle.csv"
    table.write_text("id,needle_depth_mm\nP07,45\nP08,45\n")

    def run(frame=None):
        if frame:
            write_volume(scans / "IM0001.nrrd", sample.voxels[frame], sample.ijk_to_ras)
        assert main(["cohort", str(scans), f"--out={out}"]) == 0

    def rows(*columns):
        return [tuple(map(row.get, columns)) for _, row in read_table(out / "summary.csv", ["id"])]

    run(best := sample_result.best.frame)
    correct(scans, out, "IM0001.nrrd", "subject", "P07")
    ReviewSession(out, "AB").accept()
    first = (out / "IM0001" / "result.json").read_bytes()
    run(best + 1)
    assert (out / "IM0001" / "result.json").read_bytes() == first
    assert rows("subject", "review") == [("P07", "accepted"), (None, None)]
    assert (
        main(["share", str(scans), f"--out={tmp_path / 'shared'}", f"--key={tmp_path / 'k'}", f"--results={out}"]) == 1
    )
    assert main(["labels", "reviews", str(out)]) == 1  # the reviewed pixels are gone
    correct(scans, out, "IM0001.nrrd", "subject", "P08")
    assert [row["subject"] for row in ReviewSession(out, "AB").rows] == ["P08"]
    capsys.readouterr()
    assert main(["agreement", str(out), str(table), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["subjects"] == 2

    run(best - 1)  # a better picture of P08
    correct(scans, out, "IM0001.nrrd", "subject", "P08")
    (scans / "IM0001.nrrd").rename(scans / "third.nrrd")
    run()
    assert "1 scan(s), such as IM0001.nrrd, have gone" in capsys.readouterr().err
    assert rows("id", "subject", "left_out") == [
        ("IM0001", "P07", None),
        ("IM0001", "P08", "no longer in the scans' folder"),
        ("third", "P08", None),
    ]


@pytest.mark.parametrize("header", ["scan.mhd", "scan.nhdr"])
def test_new_pixels_behind_an_unchanged_header_are_another_scan(tmp_path, header):
    sitk.WriteImage(sitk.GetImageFromArray(np.zeros((2, 8, 8), np.uint8)), str(path := tmp_path / header))
    index = PixelIndex(tmp_path / "out")
    before = index[path]
    index.save()
    (tmp_path / "scan.raw").write_bytes(bytes(range(128)))
    os.utime(tmp_path / "scan.raw", ns=(10**18, 10**18))
    assert PixelIndex(tmp_path / "out")[path] != before


@pytest.mark.parametrize("header", ["scan.mhd", "scan.nhdr"])
def test_one_changed_plane_behind_an_unchanged_header_is_measured_again(tmp_path, header, sample, without_workers):
    def result():
        assert main(["cohort", str(tmp_path / "scans"), "--out", str(tmp_path / "out")]) == 0
        (path,) = (tmp_path / "out").rglob("result.json")
        return json.loads(path.read_text()), path.stat().st_mtime_ns

    def write(voxels):
        image = sitk.GetImageFromArray(voxels)
        image.SetSpacing(np.linalg.norm(sample.ijk_to_ras[:3, :3], axis=0).tolist())
        sitk.WriteImage(image, str(tmp_path / "scans" / header))

    (tmp_path / "scans").mkdir()
    write(voxels := sample.voxels[:20].copy())
    before = result()
    assert result() == before
    voxels[1] = voxels[19]  # a plane that the checksum of the pixels passes over
    write(voxels)
    assert result()[0]["frames"][1] != before[0]["frames"][1]
