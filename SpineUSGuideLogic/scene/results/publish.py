"""Adding a result to the scene: all of it, or none of it."""

from dataclasses import asdict
from datetime import datetime
from uuid import uuid4

import slicer

from ...guidance.markups import markups_of, target_position
from ...guidance.results import Result
from ...reports.skin_map import SkinMap
from ..options import Options
from ..volumes import Snapshot
from .analysis import MODULE_NAME, Analysis, all_analyses
from .display import show
from .markup_nodes import add_markup
from .planes import add_planes
from .probabilities import add_probabilities
from .spine import add_spine
from .tables import update_interspaces


def publish(result: Result, volume: slicer.vtkMRMLVolumeNode, snapshot: Snapshot, options: Options) -> Analysis:
    """Replaces the volume's last analysis. One that the user has corrected is kept, hidden and renamed."""
    earlier = [old for old in all_analyses() if old.volume is volume and not old["superseded"]]
    analysis = Analysis.begin(volume)
    _describe(analysis, result, snapshot, options)
    try:
        _add_nodes(analysis, result)
        _file_in_folder(analysis, f"{volume.GetName()}: {MODULE_NAME} {analysis['time']}")
    except BaseException:
        analysis.remove()
        raise
    for old in earlier:
        _retire(old)
    show(analysis)
    slicer.mrmlScene.AddNode(analysis.record)
    return analysis


def _describe(analysis: Analysis, result: Result, snapshot: Snapshot, options: Options) -> None:
    analysis["uid"] = uuid4().hex
    analysis["time"] = f"{datetime.now():%Y-%m-%d %H:%M:%S}"
    analysis["result"] = result.to_dict() | {"frames": []}  # those are in the table
    analysis["entries"] = {
        found.rank: {
            path.approach: SkinMap(result, found).path_in_words(path)
            for path in (found.path, found.midline_path)
            if path
        }
        for found in result.interspaces
    }
    analysis["skin_maps"] = {
        each.rank: SkinMap(result, each).picture() for each in result.interspaces if each.needle_path
    }
    analysis["midlines"] = {each.rank: each.midline for each in result.interspaces}
    analysis["advice"] = result.advice or (result.reason and result.reason.advice)
    analysis["options"] = asdict(options)
    analysis["checksum"] = snapshot.checksum
    analysis["ijk_to_world"] = snapshot.ijk_to_world.tolist()
    analysis["targets"] = {each.rank: ras for each in result.interspaces if (ras := target_position(result, each))}


def _add_nodes(analysis: Analysis, result: Result) -> None:
    placement = analysis.add("placement", "vtkMRMLLinearTransformNode", "Results to volume")
    for markup in markups_of(result):
        add_markup(analysis, markup)
    add_planes(analysis, result)
    add_spine(analysis, result)
    for _, node in analysis.nodes():
        if node is not placement:
            node.SetAndObserveTransformNodeID(placement.GetID())
    if result.interspaces:
        analysis.add("interspaces-table", "vtkMRMLTableNode", "Interspaces")
        update_interspaces(analysis)
    add_probabilities(analysis, result.frames)


def _file_in_folder(analysis: Analysis, name: str) -> None:
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    folder = tree.CreateFolderItem(tree.GetSceneItemID(), name)
    tree.SetItemAttribute(folder, MODULE_NAME, analysis["uid"])
    for _, node in analysis.nodes():
        if not node.IsA("vtkMRMLPlotSeriesNode"):  # Slicer lists charts, not their series
            tree.CreateItem(folder, node)


def _retire(analysis: Analysis) -> None:
    corrected = analysis["corrections"] and (analysis.node("targets") or analysis.node("interspaces-table"))
    if not (corrected or analysis["by_hand"]):
        analysis.remove()
        return
    analysis["superseded"] = True
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    if analysis.folder:
        tree.SetItemName(analysis.folder, f"{tree.GetItemName(analysis.folder)} (earlier, with your corrections)")
