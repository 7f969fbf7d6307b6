"""What the reviewing keys and buttons do."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.jobs import Job
from SpineUSGuideLogic.scene.mouse import is_placing
from SpineUSGuideLogic.scene.own_models import own_models

from ..keys import Keys
from ..widgets import say
from .host import Host
from .review_ui import REJECTION_KEYS, ReviewUi

if TYPE_CHECKING:
    from SpineUSGuideLogic.scene.review_view import ReviewView

_HOW_TO_PLACE = "Click the near edge of the posterior complex: beside the lamina's base, or on the midline."


class ReviewSection:
    def __init__(self, ui: ReviewUi, host: Host) -> None:
        self.ui, self._host = ui, host
        self.view: ReviewView | None = None
        self.keys = Keys(ui.keys, lambda key: host.answer(ui.start, partial(self._press, key)), ("A", *REJECTION_KEYS))
        host.on_press(ui.start, self._toggle)
        host.on_press(ui.gallery, lambda: host.start(self._gallery_job(), self._on_gallery))
        host.on_press(ui.adapt, lambda: host.start(self._labels_job(), self._adapt))
        self._refresh()

    def stop(self) -> None:
        """For another step's sake, which a table that is open in a spreadsheet must not hold up."""
        try:
            self._close()
        except InputError as error:
            self._host.tell(str(error))

    def _close(self) -> None:
        view, self.view = self.view, None
        self._refresh()
        if view:
            view.close()

    def _toggle(self) -> None:
        if self.view:
            blind = self.view.session.blind
            self._close()
            if not blind:  # the gallery shows the model's answers
                self._host.start(self._gallery_job(), self._on_gallery)
        else:
            self._host.free_keys()
            self._host.start(self._start_job(), self._on_started)

    def _start_job(self) -> Job["ReviewView"]:
        yield 0.0, "Loading"
        from SpineUSGuideLogic.scene.review_view import ReviewView
        from SpineUSGuideLogic.study.review.session import ReviewSession

        session = ReviewSession(self._host.results(), self.ui.reviewer.text, self.ui.blind.checked)
        return ReviewView(session, self._on_point)

    def _on_started(self, view: "ReviewView") -> None:
        self.view = view
        self._refresh()
        self.keys.take_keyboard()
        view.show()
        self._host.tell(_HOW_TO_PLACE if is_placing() else "")

    def _gallery_job(self) -> Job[Path]:
        yield 0.0, "Making the gallery"
        from SpineUSGuideLogic.reports.gallery import write_gallery

        return write_gallery(self._host.results())

    def _on_gallery(self, page: Path) -> None:
        self._host.report = page

    def _labels_job(self) -> Job[Path]:
        yield 0.0, "Making labels of the reviews"
        from SpineUSGuideLogic.study.review.labels import write_review_labels

        return write_review_labels(self._host.results())[0]

    def _adapt(self, dataset: Path) -> None:
        taken = {path.stem for path in own_models()}
        name = next(name for number in count(1) if f"guide {(name := f'reviews {number}')}" not in taken)
        self._host.train("guide", dataset, name)

    def _press(self, key: str) -> None:
        if self.view is None:
            return
        session = self.view.session
        actions: dict[str, Callable[[], object]] = {
            "A": session.accept,
            "P": lambda: None,
            "Left": partial(session.move, -1),
            "Right": partial(session.move, 1),
            "J": session.next_unreviewed,
            "Up": partial(session.turn_frame, -1),
            "Down": partial(session.turn_frame, 1),
            "C": session.clear,
            "U": session.undo,
            **{key: partial(session.reject, reason) for key, reason in REJECTION_KEYS.items()},
        }
        try:
            actions[key]()
        finally:
            self._refresh()
            self.view.show()
        if key == "P":
            self.view.place()
        self._host.tell(_HOW_TO_PLACE if is_placing() else "")

    def _on_point(self, message: str) -> None:
        self._refresh()
        self._host.tell(message)

    def _refresh(self) -> None:
        ui, view = self.ui, self.view
        self.keys.set_active(view is not None)
        for widget in (ui.setup, ui.after):
            widget.setVisible(view is None)
        ui.work.setVisible(view is not None)
        ui.start.setText("Stop" if view else "Start")
        if view is None:
            return
        session, row, review = view.session, view.session.row, view.session.review
        named = ", ".join(filter(None, map(row.get, ("subject", "named_level", "named_view")))) or row["id"]
        done = "All are reviewed." if len(session.own) == len(session.rows) else f"{len(session.own)} reviewed."
        say(ui.place, f"{named} (scan {session.position + 1} of {len(session.rows)}). {done}")
        say(ui.answer, session.models_answer)
        words = "not yet"
        if review:
            depth = f"{review.depth_mm:.1f} mm" if review.depth_mm else "no depth without the scale and the skin"
            words = f"{review.decision}, {review.reason or depth}"
        say(ui.decision, f"Your review: {words}.")
        for key in ("Up", "Down"):
            ui.keys[key].setVisible(row.get("kind") != "still")
