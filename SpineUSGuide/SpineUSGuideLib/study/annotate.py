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
from .annotate_ui import VIEW_KEYS, AnnotateUi
from .host import Host, flags

if TYPE_CHECKING:
    from SpineUSGuideLogic.scene.annotation_view import AnnotationView
    from SpineUSGuideLogic.study.annotation.annotator import Annotator

_HOW_TO_PLACE = "Click each target in the red view. Right-click to finish; then a target can be dragged."


class Annotate:
    def __init__(self, ui: AnnotateUi, host: Host) -> None:
        self.ui, self._host = ui, host
        self.view: AnnotationView | None = None
        self.keys = Keys(ui.keys, lambda key: self._act(partial(self._press, key)))
        host.on_press(ui.start, self._toggle)
        ui.subject.connect("editingFinished()", lambda: self._act(self._rename))
        ui.subject.connect("returnPressed()", self.keys.take_keyboard)
        ui.level.connect("activated(int)", lambda: self._act(self._set_level))
        self._refresh()

    def _toggle(self) -> None:
        if self.view:
            self.stop()
        else:
            self._host.free_keys()
            self._host.start(self._start_job(self._host.scans()), self._on_started)

    def _on_started(self, errors: list[str]) -> None:
        self._host.tell("\n".join(["Left out:", *errors[:10]]) if errors else "")
        self.keys.take_keyboard()

    def _start_job(self, folder: Path) -> Job[list[str]]:
        """Ends with why any scans cannot be read."""
        model, device = self._host.ui.model.path, self._host.device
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
            words = ["atlas", folder] if order == "atlas" else ["rank", folder, *flags(model=model)]
            ending = yield from command_job(["labels", *words, *flags(device=device)])
            if needs_ordering(catalogue, order):
                raise InputError("\n".join(ending.messages[-3:]))
        annotator = Annotator(catalogue, rater, order, None if blind else Guide(device, model).model)
        self.view = AnnotationView(annotator, self._on_points)
        self.view.show()
        self._refresh()
        return catalogue.errors

    def stop(self) -> None:
        if self.view:
            self.view.close()
        self.view = None
        self._refresh()

    def _act(self, action: Callable[["Annotator"], object]) -> None:
        if self.view is None:
            return
        message = ""
        for step in (partial(action, self.view.annotator), self.view.show):
            try:
                step()
            except (InputError, OSError) as error:
                message = message or str(error)
        self._on_points(message or (_HOW_TO_PLACE if is_placing() else ""))

    def _press(self, key: str, annotator: "Annotator") -> None:
        assert self.view is not None
        actions: dict[str, Callable[[], object]] = {
            "Left": partial(annotator.move, -1),
            "Right": partial(annotator.move, 1),
            "J": annotator.next_unlabelled,
            "P": self.view.place_points,
            "N": partial(annotator.set_targets, ()),
            "A": annotator.accept,
            "R": annotator.toggle_range,
            "C": annotator.clear,
            "U": annotator.undo,
            **{key: partial(annotator.set_view, view) for key, view in VIEW_KEYS.items()},
        }
        actions[key]()

    def _rename(self, annotator: "Annotator") -> None:
        if self.ui.subject.text != annotator.label.subject:
            annotator.set_subject(self.ui.subject.text)

    def _set_level(self, annotator: "Annotator") -> None:
        annotator.set_level([None, *LEVELS][self.ui.level.currentIndex])

    def _on_points(self, message: str) -> None:
        self._host.answer(self.ui.start, partial(self._host.tell, message))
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
