"""One analysis in the scene: a record node that holds its numbers and refers to every node made for it.

All state lives in that node, so a saved scene needs nothing else. Positions in it are in *analysis RAS*: the world as
it was when the volume was read. The placement transform carries them to wherever the volume is now.
"""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import slicer

from ..live.feeds import remove

MODULE_NAME = "SpineUSGuide"
RECORD_CLASS = "vtkMRMLScriptedModuleNode"
_VOLUME = "volume"
_PART = "part-"
_parsed = lru_cache(2)(json.loads)  # for what is long, and read at every move of a view


class Analysis:
    """Reads and writes the record's JSON values by name.

    result: result.json without its frames. advice: what to do next. options: what the user chose.
    entries, skin_maps, midlines: by rank, its paths in words and drawn, and the midline. planes, views: see planes.py.
    time, uid, checksum, ijk_to_world: when, and on what, it ran. roles: the names of its nodes.
    targets, point_ids: the model's points and their IDs, by rank. corrections: the user's.
    depth_axes, by_hand: see by_hand.py. study, stored, unstored: the study record, the user's depths that it holds,
    and why it does not hold the latest. shown: the key of the chosen view. plane: the one in the red view.
    visibility: what its nodes were last shown for.
    outdated: why it no longer fits the volume. superseded: whether a later run exists.
    """

    def __init__(self, record: slicer.vtkMRMLScriptedModuleNode) -> None:
        self.record = record

    @classmethod
    def begin(cls, volume: slicer.vtkMRMLVolumeNode) -> "Analysis":
        """The record stays out of the scene until all is ready, so that nothing sees half an analysis."""
        record = slicer.vtkMRMLScriptedModuleNode()
        record.SetAttribute("ModuleName", MODULE_NAME)
        record.SetNodeReferenceID(_VOLUME, volume.GetID())
        return cls(record)

    def __getitem__(self, name: str) -> Any:
        return json.loads(self.record.GetParameter(name) or "null")

    def __setitem__(self, name: str, value: Any) -> None:
        self.record.SetParameter(name, json.dumps(value))

    @property
    def planes(self) -> list[dict[str, Any]]:
        """Empty for an analysis that version 0.2.0 or earlier saved."""
        return _parsed(self.record.GetParameter("planes") or "[]")

    def interspace(self, rank: str | None) -> dict[str, Any]:
        return next((each for each in self["result"]["interspaces"] if str(each["rank"]) == rank), {})

    def index_of(self, rank: str) -> int:
        """Of a target among the points. By ID, because they can be reordered, renamed and deleted. -1 if it is gone."""
        targets, point_id = self.node("targets"), self["point_ids"].get(rank)
        return targets.GetControlPointIndexByID(point_id) if targets and point_id else -1

    @property
    def volume(self) -> slicer.vtkMRMLVolumeNode | None:
        return self._referenced(_VOLUME)

    def add(self, role: str, class_name: str, name: str) -> slicer.vtkMRMLNode:
        return self.adopt(role, slicer.mrmlScene.AddNewNodeByClass(class_name, name))

    def adopt(self, role: str, node: slicer.vtkMRMLNode) -> slicer.vtkMRMLNode:
        self.record.SetNodeReferenceID(_PART + role, node.GetID())
        self["roles"] = list(dict.fromkeys([*(self["roles"] or []), role]))
        return node

    def node(self, role: str) -> slicer.vtkMRMLNode | None:
        """None when the result has no such part, or the user has deleted it."""
        return self._referenced(_PART + role)

    def _referenced(self, reference: str) -> slicer.vtkMRMLNode | None:
        node_id = self.record.GetNodeReferenceID(reference)
        return slicer.mrmlScene.GetNodeByID(node_id) if node_id else None

    def nodes(self) -> Iterator[tuple[str, slicer.vtkMRMLNode]]:
        return ((role, node) for role in self["roles"] or [] if (node := self.node(role)))

    @property
    def to_world(self) -> np.ndarray:
        placement = self.node("placement")
        return slicer.util.arrayFromTransformMatrix(placement, toWorld=True) if placement else np.eye(4)

    @property
    def folder(self) -> int:
        """Its item in the Data module's tree, or 0. A bundle loaded twice gives two folders with the same uid."""
        tree = slicer.mrmlScene.GetSubjectHierarchyNode()
        parents = (tree.GetItemParent(item) for _, node in self.nodes() if (item := tree.GetItemByDataNode(node)))
        return next((item for item in parents if tree.GetItemAttribute(item, MODULE_NAME) == self["uid"]), 0)

    def remove(self) -> None:
        scene, tree = slicer.mrmlScene, slicer.mrmlScene.GetSubjectHierarchyNode()
        nodes, folder = [node for _, node in self.nodes()], self.folder
        if self.record.GetScene():
            scene.RemoveNode(self.record)
        for node in reversed(nodes):
            remove(node)
        if folder and not tree.GetNumberOfItemChildren(folder):
            tree.RemoveItem(folder)


def is_record(node: slicer.vtkMRMLNode) -> bool:
    return bool(node.IsA(RECORD_CLASS)) and node.GetAttribute("ModuleName") == MODULE_NAME


def all_analyses() -> list[Analysis]:
    """Oldest first."""
    return [Analysis(node) for node in slicer.util.getNodesByClass(RECORD_CLASS) if is_record(node)]


def analyses_of(volume: slicer.vtkMRMLVolumeNode | None) -> list[Analysis]:
    """Oldest first, leaving out those whose nodes the user has all deleted from the Data module."""
    return [each for each in all_analyses() if volume and each.volume is volume and _is_in_tree(each)]


def current_analysis(volume: slicer.vtkMRMLVolumeNode | None) -> Analysis | None:
    return next((each for each in reversed(analyses_of(volume)) if not each["superseded"]), None)


def _is_in_tree(analysis: Analysis) -> bool:
    return any(not node.IsA("vtkMRMLPlotSeriesNode") for _, node in analysis.nodes())
