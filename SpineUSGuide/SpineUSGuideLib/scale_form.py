"""The face and the scale by three clicks, and the scanner profile that keeps them. Three panels show it."""

from collections.abc import Callable
from dataclasses import replace

import qt
import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.guidance.options import Options
from SpineUSGuideLogic.imaging.spacing import spacing_between
from SpineUSGuideLogic.scene.clicks import ClickQueue
from SpineUSGuideLogic.scene.jobs import scanner_job
from SpineUSGuideLogic.scene.results.display import show_flat
from SpineUSGuideLogic.scene.volumes import checked_voxels

from .dependencies import with_dependencies
from .runner import Runner
from .widgets import button, column, form, number, once, path_edit, path_of, plain_label, required, say, section

_TITLE = "Face and scale"
Pixel = tuple[float, float]


class ScaleForm:
    def __init__(self, volumes: slicer.qMRMLNodeComboBox) -> None:
        """Clicks hold for the scan that `volumes` has chosen, and for no other."""
        self._volumes, self._face, self._marks = volumes, list[Pixel](), list[Pixel]()
        self.clicks: ClickQueue | None = None
        self._wanted, self._count = self._face, 1  # where the clicks in progress go, and how many
        self._taking = once(self._take)  # not within a click: a node must outlive the event that it is sending
        self.click_face = button("Click the face", "Then click the middle of the probe's face, where the echoes begin.")
        self.click_marks = button("Click two marks", "Then click two marks of the ruler, as far apart as you can.")
        self.distance = number(0, 400, 1, " mm apart", "distance?")
        self.scale_confirmed = qt.QCheckBox("the scale")
        self.skin_confirmed = qt.QCheckBox("the picture begins at the skin")
        self.scanner = path_edit("Scanner profile (*.json)", writable=True)
        self.scanner.setToolTip("It serves every scan with a screen and depth setting that was saved in it.")
        self.save = button("Save", "Add this scan's clicks to the profile, which is started if it does not exist.")
        self.clear = button("Clear", "Forget the clicks.")
        self.status = plain_label()
        self.runner = Runner(lambda _share, _label: None, self._tell)
        rows = form(
            ("Probe's face", self.click_face, self.clear),
            ("Ruler", self.click_marks, self.distance),
            ("I have checked", self.scale_confirmed, self.skin_confirmed),
            ("Scanner profile", self.scanner, self.save),
        )
        self.widget = section(_TITLE, column(rows, self.status), collapsed=True)
        self.click_face.clicked.connect(lambda: self._attempt(lambda: self._start(self._face, 1)))
        self.click_marks.clicked.connect(lambda: self._attempt(lambda: self._start(self._marks, 2)))
        self.save.clicked.connect(lambda: self._attempt(self._save))
        self.clear.clicked.connect(lambda: self.forget())
        for box in (self.scale_confirmed, self.skin_confirmed):
            box.connect("toggled(bool)", lambda _checked: self._tell())
        volumes.connect("currentNodeChanged(vtkMRMLNode*)", lambda _volume: self.forget())
        self._tell()

    def applied_to(self, options: Options) -> Options:
        """Clicked marks take the place of any other spacing."""
        scanner = path_of(self.scanner)
        settings = replace(
            options.settings,
            face=self._face[0] if self._face else None,
            scanner=str(scanner) if scanner else None,
            scale_confirmed=bool(self._marks) or self.scale_confirmed.isChecked(),
            skin_confirmed=self.skin_confirmed.isChecked(),
        )
        if not self._marks:
            return replace(options, settings=settings)
        if not self.distance.value:
            raise InputError("Give the distance between the two marks that you clicked.")
        spacing = spacing_between(self._marks[0], self._marks[1], self.distance.value)
        return replace(options, settings=settings, spacing_mm=(spacing, spacing))

    def write(self, options: Options) -> None:
        """As they were for an earlier analysis. A profile that is chosen stays, since it fits only its own scans."""
        settings = options.settings
        self.forget()
        self._face[:] = [settings.face] if settings.face else []
        self.scale_confirmed.setChecked(settings.scale_confirmed)
        self.skin_confirmed.setChecked(settings.skin_confirmed)
        if settings.scanner:
            self.scanner.currentPath = settings.scanner
        self._tell()

    def forget(self) -> None:
        self._stop()
        self._face.clear()
        self._marks.clear()
        for box in (self.scale_confirmed, self.skin_confirmed):
            box.setChecked(False)
        self._tell()

    def close(self) -> None:
        self._stop()
        self.runner.cancel()

    def _volume(self) -> slicer.vtkMRMLVolumeNode:
        return required(self._volumes.currentNode(), "Choose a scan first.")

    def _start(self, points: list[Pixel], count: int) -> None:
        """On the picture itself, in place of any result."""
        self._stop()
        checked_voxels(volume := self._volume())
        show_flat(volume)
        self._wanted, self._count, self.clicks = points, count, ClickQueue(volume, lambda: self._taking.start(0))
        self._tell("Click in the red view.")

    def _take(self) -> None:
        if self.clicks and len(self.clicks.waiting) >= self._count:
            self._wanted[:] = [(column, row) for column, row, _ in self.clicks.take()[: self._count]]
            self._stop()
            self._tell()

    def _stop(self) -> None:
        self._taking.stop()
        if self.clicks:
            self.clicks.close()
        self.clicks = None

    def _save(self) -> None:
        path = required(path_of(self.scanner), "Name a file for the scanner profile first.")
        self.runner.start(with_dependencies(scanner_job(self._volume(), self.applied_to(Options()), path)), self._tell)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            self._tell(str(error))

    def _tell(self, message: str = "") -> None:
        lines = [f"Face at column {across:.0f}, row {down:.0f}." for across, down in self._face]
        if self._marks:
            lines.append(f"Marks at rows {self._marks[0][1]:.0f} and {self._marks[1][1]:.0f}.")
        is_used = lines or self.scale_confirmed.isChecked() or self.skin_confirmed.isChecked()
        self.widget.text = f"{_TITLE} (in use)" if is_used else _TITLE
        say(self.status, " ".join([*lines, message]).strip())
