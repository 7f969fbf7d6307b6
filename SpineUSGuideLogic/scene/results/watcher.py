"""The observers that keep every analysis in step with its points and its volume, whether or not the panel is open."""

from collections.abc import Callable
from functools import partial

import slicer
import vtk
from slicer.util import VTKObservationMixin

from .analysis import Analysis, all_analyses, is_record
from .corrections import follow_points
from .placement import follow_transform, follow_volume


class Watcher:
    def __init__(self) -> None:
        self.listeners: list[Callable[[], None]] = []  # called after any change to any analysis
        self._on_scene, self._on_nodes = VTKObservationMixin(), VTKObservationMixin()
        self._node_ids: set[str] = set()
        self._following = False

    def start(self) -> None:
        self.stop()
        scene = slicer.mrmlScene

        @vtk.calldata_type(vtk.VTK_OBJECT)
        def on_node_added_or_removed(_scene: object, _event: str, node: slicer.vtkMRMLNode) -> None:
            if is_record(node) or node.GetID() in self._node_ids:
                self._attach()

        # Closing and loading are batches, during which nodes are half built or half gone.
        for event, callback in [
            (scene.StartBatchProcessEvent, lambda *_: self._on_nodes.removeObservers()),
            (scene.EndBatchProcessEvent, lambda *_: self._attach()),
            (scene.NodeAddedEvent, on_node_added_or_removed),
            (scene.NodeRemovedEvent, on_node_added_or_removed),
        ]:
            self._on_scene.addObserver(scene, event, callback)
        self._attach()

    def stop(self) -> None:
        self._on_scene.removeObservers()
        self._on_nodes.removeObservers()

    def _attach(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            return
        self._on_nodes.removeObservers()
        self._node_ids.clear()
        for analysis in all_analyses():
            if volume := analysis.volume:
                self._node_ids.add(volume.GetID())
                events = [vtk.vtkCommand.ModifiedEvent, volume.ImageDataModifiedEvent]
                self._observe(volume, events, follow_volume, analysis)
                self._observe(volume, [volume.TransformModifiedEvent], follow_transform, analysis)
            for role, node in analysis.nodes():
                self._node_ids.add(node.GetID())
                if role == "targets" or role.startswith("depth"):
                    self._observe(node, [node.PointModifiedEvent], follow_points, analysis)
            # Either may have changed while nothing was watching.
            self._run(follow_volume, analysis)
            self._run(follow_points, analysis)
        self._notify()

    def _observe(
        self, node: slicer.vtkMRMLNode, events: list[int], follow: Callable[[Analysis], None], analysis: Analysis
    ) -> None:
        for event in events:
            self._on_nodes.addObserver(node, event, partial(self._run, follow, analysis))

    def _run(self, follow: Callable[[Analysis], None], analysis: Analysis, *_: object) -> None:
        if self._following:  # our own moves raise the same events as the user's
            return
        self._following = True
        try:
            follow(analysis)
        finally:
            self._following = False
        self._notify()

    def _notify(self) -> None:
        for listener in self.listeners:
            listener()


# One for the application: two would each take the other's moves for the user's.
WATCHER = Watcher()
