"""The files that `nerve` leaves for a scan."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..guidance.nerve.outline import NerveFrame, Outline
from ..guidance.nerve.result import NerveResult
from ..imaging.lazy import LazySequence
from ..imaging.native import NativeFrames
from ..imaging.scan import PICTURE_TO_RAS
from ..imaging.spacing import with_spacing
from ..io.tables import write_table
from ..io.write import write_label_frames, write_video
from .folders import NERVE_FILE, write_record
from .nerve_overlay import draw_outlines

_FILES = ("nerve.nrrd", "areas.csv", "nerve.png", "nerve.mp4")
_COLUMNS = ("frame", "time", "id", "kind", "area_mm2", "area_pixels", "flattening", "column", "row", "confidence")


def write_nerves(folder: Path, result: NerveResult) -> dict[str, Any]:
    return write_record(folder, NERVE_FILE, result, _FILES, _write_files)


def _write_files(result: NerveResult, folder: Path) -> None:
    assert result.pictures is not None
    pictures, shape, scan = result.pictures, result.pictures[0].shape, result.pictures.scan
    masks = LazySequence(len(pictures), lambda index: result.frames[index].mask(shape))
    flat = with_spacing(PICTURE_TO_RAS, np.array(result.spacing_mm or (1.0, 1.0)))
    matrix = scan.volume.ijk_to_ras if scan.volume else scan[0].pixel_to_ras if scan.kind == "still" else None
    slices = masks if pictures.axis == 2 else pictures.stacked(masks)
    write_label_frames(folder / "nerve.nrrd", slices, flat if matrix is None else matrix)
    rows = [_area_row(frame, outline) for frame in result.frames for outline in frame.outlines]
    write_table(folder / "areas.csv", _COLUMNS, rows)
    _write_overlays(folder, result.frames, pictures)


def _area_row(frame: NerveFrame, outline: Outline) -> dict[str, object]:
    values = {name: round(value, 2) if isinstance(value, float) else value for name, value in vars(outline).items()}
    column, row = map(round, outline.centre)
    return values | {"frame": frame.index, "time": round(frame.time, 3), "column": column, "row": row}


def _write_overlays(folder: Path, frames: list[NerveFrame], pictures: NativeFrames) -> None:
    def overlay(index: int) -> Image.Image:
        return draw_outlines(frames[index].whole_plane(pictures).sector_pixels(), frames[index])

    surest = max(frames, key=lambda frame: sum(outline.confidence or 1 for outline in frame.outlines))
    overlay(surest.index).save(folder / "nerve.png", compress_level=1)
    if len(frames) > 1:
        rate = min(max((len(frames) - 1) / max(frames[-1].time - frames[0].time, 1e-3), 1), 120)
        write_video(folder / "nerve.mp4", LazySequence(len(frames), overlay), Fraction(rate).limit_denominator(100))
