"""The observers that keep every analysis in step with its points and its volume, whether or not the panel is open."""

from collections.abc import Callable
from functools import partial

import slicer
import vtk
from slicer.util import VTKObservationMixin

from .. import views
from .analysis import Analysis, all_analyses, is_record
from .by_hand import ROLE, follow_hand
from .corrections import follow_points, store_depths
from .display import follow_view, update_visibility
from .placement import follow_transform, follow_volume


class Watcher:
    def __init__(self) -> None:
        self.listeners: list[Callable[[], None]] = []  # called after any change to any analysis
        self._on_scene, self._on_nodes = VTKObservationMixin(), VTKObservationMixin()
        self._node_ids: set[str] = set()
        self._following = self._dragging = False

    def start(self) -> None:
        self.stop()
        scene = slicer.mrmlScene
        views.add_layouts()

        @vtk.calldata_type(vtk.VTK_OBJECT)
        def on_node_added_or_removed(_scene: object, _event: str, node: slicer.vtkMRMLNode) -> None:
            if is_record(node) or node.GetID() in self._node_ids:
                self.attach()

        # Closing and loading are batches, during which nodes are half built or half gone.
        for event, callback in [
            (scene.StartBatchProcessEvent, lambda *_: self._on_nodes.removeObservers()),
            (scene.EndBatchProcessEvent, lambda *_: self.attach()),
            (scene.NodeAddedEvent, on_node_added_or_removed),
            (scene.NodeRemovedEvent, on_node_added_or_removed),
        ]:
            self._on_scene.addObserver(scene, event, callback)
        self.attach()

    def stop(self) -> None:
        self._on_scene.removeObservers()
        self._on_nodes.removeObservers()

    def attach(self) -> None:
        """To every analysis, with the nodes that it has now."""
        if slicer.mrmlScene.IsBatchProcessing():
            return
        self._on_nodes.removeObservers()
        self._node_ids.clear()
        self._dragging = False
        for node, callback in ((views.layers(), self._on_layers), (views.slice_node(), self._on_slice)):
            if node:
                self._on_nodes.addObserver(node, vtk.vtkCommand.ModifiedEvent, callback)
        for analysis in all_analyses():
            if volume := analysis.volume:
                self._node_ids.add(volume.GetID())
                events = [vtk.vtkCommand.ModifiedEvent, volume.ImageDataModifiedEvent]
                self._observe(volume, events, follow_volume, analysis)
                self._observe(volume, [volume.TransformModifiedEvent], follow_transform, analysis)
            for role, node in analysis.nodes():
                self._node_ids.add(node.GetID())
                if role in ("targets", ROLE) or role.startswith("depth"):
                    events = [node.PointModifiedEvent, node.PointPositionDefinedEvent, node.PointRemovedEvent]
                    self._observe(node, events, self._follow_user, analysis)
                    self._observe(node, [node.PointStartInteractionEvent], partial(self._drag, True), analysis)
                    self._observe(node, [node.PointEndInteractionEvent], partial(self._drag, False), analysis)
            # Either may have changed while nothing was watching.
            self._run(follow_volume, analysis)
            self._run(self._follow_user, analysis)
        self._on_layers()

    def _on_layers(self, *_: object) -> None:
        if beneath := views.background():  # a reopened sweep has no picture
            views.hide_tied(but_those_of=beneath)
        self._on_slice()
        self._notify()

    def _on_slice(self, *_: object) -> None:
        for analysis in all_analyses():
            if analysis["shown"] is not None and follow_view(analysis):
                self._notify()

    def _follow_user(self, analysis: Analysis) -> None:
        follow_points(analysis)
        follow_hand(analysis)
        update_visibility(analysis)  # which writes the depth anew
        if not self._dragging:  # or every step of a drag would be written to disk
            store_depths(analysis)

    def _drag(self, begins: bool, analysis: Analysis) -> None:
        self._dragging = begins
        self._follow_user(analysis)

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
