"""The area and the flattening of each nerve, measured on the segments as they are now."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.util import VTKObservationMixin

from ...errors import InputError
from ...guidance.nerve.shape import flattening_of, measures_of
from ...imaging.volume import other_axes
from ...version import VERSION
from ..live.feeds import remove
from ..results.tables import fill_with_text
from ..volumes import browser_of, voxels_in
from .segments import CHECKSUM, SCALE

Row = dict[str, Any]
_COLUMNS = ("nerve", "frame", "area_mm2", "area_pixels", "flattening")
_MEASURES = (*_COLUMNS[2:], "area_iqr_percent")
_EDITS = ("SegmentAdded", "SegmentRemoved", "SegmentModified", "SourceRepresentationModified")


class Areas(VTKObservationMixin):
    """Every segment counts but a vessel's. Only one of our own segmentations has a scale that can be believed."""

    def __init__(self, node: slicer.vtkMRMLSegmentationNode, on_edit: Callable[..., object]) -> None:
        """`on_edit` is called many times in one stroke of a brush, and should put `update` off until that is over."""
        super().__init__()
        self.node = node
        self.table: slicer.vtkMRMLTableNode = None
        self._of_item: dict[int, list[Row]] = {}  # of a sequence, or of item 0
        for event in _EDITS:
            self.addObserver(node, getattr(slicer.vtkSegmentation, event), on_edit)
        self.update(every_item=True)

    @property
    def rows(self) -> list[Row]:
        """One for each nerve in each frame."""
        return [row for _, rows in sorted(self._of_item.items()) for row in rows]

    def update(self, every_item: bool = False) -> None:
        """Only the item of a sequence that is shown can have been edited."""
        browser, scale = browser_of(self.node), json.loads(self.node.GetAttribute(SCALE) or "{}")
        shown = browser.GetSelectedItemNumber() if browser else 0
        if browser and every_item:
            items = browser.GetSequenceNode(self.node)
            nodes = map(items.GetNthDataNode, range(items.GetNumberOfDataNodes()))
            self._of_item = {at: list(_measured(node, at, scale)) for at, node in enumerate(nodes)}
        self._of_item[shown] = list(_measured(self.node, shown, scale))
        if not (self.table and slicer.mrmlScene.IsNodePresent(self.table)):
            self.table = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode", f"{self.node.GetName()} areas")
            self.table.SetSaveWithScene(False)  # it would come back, and follow no edit
        fill_with_text(self.table, _COLUMNS, self.rows)

    def by_nerve(self) -> list[Row]:
        """Medians over the frames. The one seen for longest comes first."""
        rows = []
        for name in dict.fromkeys(row["nerve"] for row in self.rows):
            own = [row for row in self.rows if row["nerve"] == name]
            rows.append({"nerve": name, "frames": len(own), **measures_of(own)})
        return sorted(rows, key=lambda row: (-row["frames"], -row["area_pixels"]))

    def add_to_table(self, out: Path, name: str, nerve: str | None = None) -> Row:
        """A row of nerves.csv, with one nerve: by default the first. It replaces the same scan's earlier area."""
        from ...reports.nerve_table import NerveTable

        if not (rows := self.by_nerve()):
            raise InputError("No nerve is outlined.")
        row = next((row for row in rows if row["nerve"] == nerve), rows[0])
        cells = {"nerves": len(rows), "frames_with_main_nerve": row["frames"], "version": VERSION}
        with NerveTable.editing(out) as table:
            table.add_edited(name, self.node.GetAttribute(CHECKSUM), cells | {key: row[key] for key in _MEASURES})
        return row

    def close(self) -> None:
        self.removeObservers()
        remove(self.table)


def _measured(node: slicer.vtkMRMLSegmentationNode, item: int, scale: dict[str, Any]) -> Iterator[Row]:
    from ...io.masks import class_named

    segments, axis = node.GetSegmentation(), scale.get("axis", 2)
    for key in segments.GetSegmentIDs():
        segment, image = segments.GetSegment(key), node.GetBinaryLabelmapInternalRepresentation(key)
        if class_named(segment.GetName()) == 2 or (voxels := voxels_in(image)) is None:
            continue
        # In the scan's pixels: Segment Editor can be set to draw more finely.
        size = np.divide(image.GetSpacing(), scale.get("voxel") or image.GetSpacing())[other_axes(axis)]
        cuts = np.moveaxis(voxels == segment.GetLabelValue(), 2 - axis, 0)
        for index in np.flatnonzero(cuts.any(axis=(1, 2))).tolist():
            frame, pixels = item + image.GetExtent()[2 * axis] + index, cuts[index].sum() * size.prod()
            spacing = None if frame in scale.get("unscaled_frames", ()) else scale.get("spacing_mm")
            yield {
                "nerve": segment.GetName(),
                "frame": frame,
                "area_mm2": spacing and pixels * np.prod(spacing),
                "area_pixels": round(pixels),
                "flattening": flattening_of(cuts[index], tuple(size * (spacing or 1))),
            }
