"""The files that `nerve` leaves for a scan."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from ..guidance.nerve.drawing import draw_outlines
from ..guidance.nerve.result import NerveResult
from ..imaging.lazy import LazySequence
from ..imaging.scan import PICTURE_TO_RAS
from ..imaging.spacing import with_spacing
from ..io.atomic import replacing, write_json
from ..io.tables import write_table
from ..io.write import write_label_frames, write_video
from .folders import NERVE_FILE, rewriting

_FILES = ("nerve.nrrd", "areas.csv", "nerve.png", "nerve.mp4")
_COLUMNS = ("frame", "time", "id", "kind", "area_mm2", "area_pixels", "column", "row", "confidence")


def write_nerves(folder: Path, result: NerveResult) -> None:
    with rewriting(folder, NERVE_FILE, _FILES) as (scratch, renamed):
        result.warnings += [f"Your edited {old} is kept. The new one is {new}." for old, new in renamed.items()]
        _write_files(scratch, result)


def _write_files(folder: Path, result: NerveResult) -> None:
    if (pictures := result.pictures) is not None:
        shape, scan = pictures[0].shape, pictures.scan
        masks = LazySequence(len(pictures), lambda index: result.frames[index].mask(shape))
        flat = with_spacing(PICTURE_TO_RAS, np.array(result.spacing_mm or (1.0, 1.0)))
        matrix = scan.volume.ijk_to_ras if scan.volume else scan[0].pixel_to_ras if scan.kind == "still" else None
        slices = masks if pictures.axis == 2 else pictures.stacked(masks)
        write_label_frames(folder / "nerve.nrrd", slices, flat if matrix is None else matrix)
        rows = [
            {"frame": frame.index, "time": round(frame.time, 3), **vars(each), "confidence": round(each.confidence, 2)}
            | {
                "area_mm2": each.area_mm2 and round(each.area_mm2, 2),
                "column": round(each.centre[0]),
                "row": round(each.centre[1]),
            }
            for frame in result.frames
            for each in frame.outlines
        ]
        write_table(folder / "areas.csv", _COLUMNS, rows)
        _write_overlays(folder, result)
    write_json(folder / NERVE_FILE, result.to_dict())


def _write_overlays(folder: Path, result: NerveResult) -> None:
    pictures, frames = result.pictures, result.frames
    assert pictures is not None

    def overlay(index: int) -> Image.Image:
        plane = frames[index].plane
        assert plane is not None
        return draw_outlines(replace(plane, pixels=pictures[index]).sector_pixels(), frames[index])

    with replacing(folder / "nerve.png") as temporary:
        overlay(max(frames, key=lambda frame: sum(each.confidence for each in frame.outlines)).index).save(
            temporary, compress_level=1
        )
    if len(frames) > 1:
        rate = (len(frames) - 1) / max(frames[-1].time - frames[0].time, 1e-3)
        write_video(
            folder / "nerve.mp4",
            LazySequence(len(frames), overlay),
            Fraction(min(max(rate, 1), 120)).limit_denominator(100),
        )
