"""What the annotating keys and buttons do."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.names import LEVELS, ORDERS
from SpineUSGuideLogic.scene.child import command_job
from SpineUSGuideLogic.scene.jobs import Job, labelled
from SpineUSGuideLogic.scene.mouse import is_placing

from ..keys import Keys
from ..widgets import say
from .annotate_ui import OTHER_KEYS, VIEW_KEYS, AnnotateUi

if TYPE_CHECKING:
    from SpineUSGuideLogic.scene.annotation_view import AnnotationView

_HOW_TO_PLACE = "Click each target in the red view. Right-click to finish; then a target can be dragged."


class Annotate:
    def __init__(self, ui: AnnotateUi, tell: Callable[[str], None]) -> None:
        self.ui, self._tell = ui, tell
        self.view: AnnotationView | None = None
        self.keys = Keys(ui.keys, lambda key: self._acting(partial(self._press, key))())
        ui.subject.connect("editingFinished()", self._acting(self._rename))
        ui.subject.connect("returnPressed()", self.keys.take_keyboard)
        ui.level.connect("activated(int)", self._acting(self._set_level))
        self._refresh()

    def start_job(self, folder: Path, model: Path | None, device: str) -> Job[str]:
        """Ends with what the user should be told."""
        rater, order, blind = self.ui.rater.text, list(ORDERS)[self.ui.order.currentIndex], self.ui.blind.checked
        yield 0.0, "Loading"
        from SpineUSGuideLogic import Guide
        from SpineUSGuideLogic.scene.annotation_view import AnnotationView
        from SpineUSGuideLogic.study.annotation.annotator import Annotator, needs_ordering
        from SpineUSGuideLogic.study.annotation.catalogue import catalogue_steps
        from SpineUSGuideLogic.study.annotation.label_book import LabelBook

        LabelBook(folder, rater)  # names a missing rater or a broken table before the long steps
        catalogue = yield from labelled(catalogue_steps(folder), "Reading the scans")
        if needs_ordering(catalogue, order):
            own = [f"--model={model}"] if model else []
            words = ["atlas", folder] if order == "atlas" else ["rank", folder, *own]
            ending = yield from command_job(["labels", *words, f"--device={device}"])
            if needs_ordering(catalogue, order):
                raise InputError("\n".join(ending.messages[-3:]))
        annotator = Annotator(catalogue, rater, order, None if blind else Guide(device, model).model)
        self.view = AnnotationView(annotator, self._on_points)
        self.view.show()
        self._refresh()
        if catalogue.errors:
            return "\n".join(["Left out:", *catalogue.errors[:10]])
        return ""

    def stop(self) -> None:
        if self.view:
            self.view.close()
        self.view = None
        self._refresh()

    def _acting(self, action: Callable[[], object]) -> Callable[[], None]:
        def act() -> None:
            if self.view is None:
                return
            message = ""
            for step in (action, self.view.show):
                try:
                    step()
                except (InputError, OSError) as error:
                    message = message or str(error)
            self._on_points(message or (_HOW_TO_PLACE if is_placing() else ""))

        return act

    def _press(self, key: str) -> None:
        assert self.view is not None
        annotator = self.view.annotator
        if key in VIEW_KEYS:
            annotator.set_view(VIEW_KEYS[key])
            return
        actions: dict[str, Callable[[], object]] = {
            "back": partial(annotator.move, -1),
            "forward": partial(annotator.move, 1),
            "skip": annotator.next_unlabelled,
            "place": self.view.place_points,
            "hidden": partial(annotator.set_targets, ()),
            "accept": annotator.accept,
            "range": annotator.toggle_range,
            "clear": annotator.clear,
            "undo": annotator.undo,
        }
        actions[OTHER_KEYS[key][0]]()

    def _rename(self) -> None:
        if self.view and self.ui.subject.text != self.view.annotator.label.subject:
            self.view.annotator.set_subject(self.ui.subject.text)

    def _set_level(self) -> None:
        assert self.view is not None
        self.view.annotator.set_level([None, *LEVELS][self.ui.level.currentIndex])

    def _on_points(self, message: str) -> None:
        self._tell(message)
        self._refresh()

    def _refresh(self) -> None:
        ui, view = self.ui, self.view
        self.keys.set_active(view is not None)
        ui.setup.setVisible(view is None)
        ui.start.setText("Stop" if view else "Start")
        ui.work.setVisible(view is not None)
        if view is None:
            return
        annotator, label, proposal = view.annotator, view.annotator.label, view.proposal
        count = len(annotator.groups[annotator.position])
        where = f"A cell of {count} frame(s)" if annotator.order == "atlas" else "{}, frame {}".format(*annotator.place)
        done = f"{len(annotator.book.own)} labelled by {annotator.book.rater}"
        lines = [f"{where} ({annotator.position + 1} of {len(annotator.groups)}). {done}."]
        if annotator.range_start:
            lines.append(f"The next label applies from frame {annotator.range_start.frame} to here.")
        if proposal:
            lines.append(
                f"Proposal (blue circles): {proposal.view.replace('_', ' ')}, {len(proposal.targets)} target(s)."
            )
        say(ui.place, "\n".join(lines))
        view_name = "lamina and facet" if label.lamina and label.facet else label.view or "no view yet"
        targets = f"{len(label.targets)} target(s)" if label.targets else "target not visible"
        say(ui.label, f"Your label: {view_name.replace('_', ' ')}" + ("" if label.targets is None else f"; {targets}"))
        ui.subject.setText(label.subject)
        ui.level.setCurrentIndex(max(ui.level.findText(label.level or ""), 0))
        ui.keys["A"].setEnabled(proposal is not None)
        ui.keys["R"].setText(f"{'Cancel the' if annotator.range_start else 'Start a'} range (R)")
