"""A rater's way through a folder: where they are, and what each key does."""

import hashlib
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...errors import InputError
from ...guidance.frame_analysis import analyze_frame
from ...guidance.results import FrameResult
from ...imaging.native import NativeFrames
from ...imaging.views import CENTRED_VIEWS, VIEWS
from ...io.atomic import read_note, write_note
from ...io.dataset import ANSWERS, Label, Points
from ...models.guide_model import GuideModel
from ...names import BOTH, ORDERS
from .catalogue import Catalogue, Place
from .label_book import LabelBook

_WITH_TARGETS = dict.fromkeys(("usable", "marginal_targets", "posterior_complexes", "aims", "posterior_seen"))


class Annotator:
    def __init__(self, catalogue: Catalogue, rater: str, order: str = "files", model: GuideModel | None = None) -> None:
        """Without a `model` the rater works blind."""
        self.catalogue, self.book, self.order, self.model = catalogue, LabelBook(catalogue.folder, rater), order, model
        self.groups = _groups(catalogue, order)  # each is labelled as one
        self._frames = lru_cache(maxsize=2)(catalogue.frames)
        self._note = "place-" + hashlib.sha256(f"{self.book.rater.casefold()} {order}".encode()).hexdigest()[:12]
        self.range_start: Place | None = None
        self.position = self._position_of(Place(*read_note(catalogue.folder, self._note) or ("", 0)))

    @property
    def place(self) -> Place:
        return self.groups[self.position][0]

    @property
    def frames(self) -> NativeFrames:
        return self._frames(self.place.file)

    @property
    def label(self) -> Label:
        return self._label_at(self.place)

    def proposal(self) -> FrameResult | None:
        if self.model is None or self.order == "atlas":
            return None
        plane = self.frames.plane(self.place.frame, self.label.spacing_mm)
        return analyze_frame(plane, self.model.predict([plane])[0], self.model.card).result

    def move(self, steps: int) -> None:
        self.position = min(max(self.position + steps, 0), len(self.groups) - 1)
        write_note(self.catalogue.folder, self._note, self.place)

    def next_unlabelled(self) -> None:
        for steps in range(1, len(self.groups) + 1):
            position = (self.position + steps) % len(self.groups)
            if any(place not in self.book.own for place in self.groups[position]):
                self.move(position - self.position)
                return
        raise InputError("Every frame has a label.")

    def toggle_range(self) -> None:
        if self.order != "files":
            raise InputError("A range needs the frames in file order.")
        self.range_start = None if self.range_start else self.place

    def set_view(self, view: str) -> None:
        """For this frame, the range that ends here, or those frames of this cell that have no label of their own."""
        if view not in (*VIEWS, BOTH):
            raise InputError(f"{view!r} is not a view")
        flags = {name: view in (name, BOTH) for name in ("lamina", "facet")} | {"midline": view in CENTRED_VIEWS}
        cleared = {"targets": None, **_WITH_TARGETS} if view == "none" else {}
        self._change(self._selection(), None, view="lamina" if view == BOTH else view, **flags, **cleared)
        self.range_start = None

    def set_targets(self, targets: Points | None) -> None:
        """No points say that the target is not visible, and None that nobody has looked."""
        if self.order == "atlas":
            raise InputError("Targets belong to single frames. Choose another order.")
        places = self._selection() if targets == () else [self.place]
        self._change(places, targets=targets, **_WITH_TARGETS)
        self.range_start = None if targets == () else self.range_start

    def accept(self) -> None:
        if (proposal := self.proposal()) is None:
            raise InputError("There is no proposal to accept.")
        flags = {name: proposal.probabilities[name] >= 0.5 for name in ("lamina", "facet", "midline")}
        targets = tuple(target.pixel for target in proposal.targets)
        self._change([self.place], "accepted", view=proposal.view, targets=targets, **flags, **_WITH_TARGETS)

    def set_level(self, level: str | None) -> None:
        self.book.refresh()
        self._change([self.place], self.label.source, level=level)  # an accepted proposal is still the model's

    def set_subject(self, subject: str) -> None:
        if not subject.strip():
            raise InputError("A scan needs a subject.")
        self.book.set_subject(replace(self.label, subject=subject.strip()))
        self.catalogue.entries[self.place.file].subject = subject.strip()

    def clear(self) -> None:
        """The answers go. The scale, a mask and the user's own columns stay."""
        self.book.refresh()
        emptied: dict[str, Any] = dict.fromkeys((*ANSWERS, "source"))
        rows = self.book.rows
        self.book.put({at: replace(rows[at], **emptied) if at in rows else None for at in self._selection()})
        self.range_start = None

    def undo(self) -> None:
        self.move(self._position_of(self.book.undo()) - self.position)

    def _label_at(self, place: Place) -> Label:
        return self.book.rows.get(place) or self.catalogue.new_label(place, self.book.rater)

    def _position_of(self, place: Place) -> int:
        return next((position for position, group in enumerate(self.groups) if place in group), 0)

    def _selection(self) -> list[Place]:
        if self.order == "atlas":
            single = {place for place, label in self.book.own.items() if label.source != "atlas"}
            if not (places := [place for place in self.groups[self.position] if place not in single]):
                raise InputError("Every frame of this cell has a label of its own.")
            return places
        start = self.range_start or self.place
        if start.file != self.place.file:
            raise InputError("A range must end in the scan where it began.")
        first, last = sorted((start.frame, self.place.frame))
        return [Place(start.file, frame) for frame in range(first, last + 1)]

    def _change(self, places: list[Place], source: str | None = None, **values: Any) -> None:
        def changed(label: Label) -> Label:
            blind = self.model is None and label.source not in ("accepted", "assisted")
            usual = "atlas" if self.order == "atlas" else "blind" if blind else "assisted"
            return replace(label, source=source or usual, **values)

        self.book.refresh()
        self.book.put({place: changed(self._label_at(place)) for place in places})


def needs_ordering(catalogue: Catalogue, order: str) -> bool:
    """Whether there are frames that the order has not placed."""
    noted = read_note(catalogue.folder, order) or ()
    return order != "files" and not set(catalogue.places) <= {Place(*pair) for group in noted for pair in group}


def _groups(catalogue: Catalogue, order: str) -> list[list[Place]]:
    """Frames that came after the order was worked out go last."""
    places, noted = catalogue.places, [] if order == "files" else read_note(catalogue.folder, order)
    if noted is None:
        raise InputError(f"The order {ORDERS[order]!r} has not been worked out for this folder yet.")
    present = set(places)
    groups = [[Place(*pair) for pair in group if Place(*pair) in present] for group in noted]
    placed = {place for group in groups for place in group}
    return [*filter(None, groups), *([place] for place in places if place not in placed)]
