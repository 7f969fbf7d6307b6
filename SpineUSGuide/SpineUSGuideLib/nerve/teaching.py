"""Click, accept, next; then train."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.child import command_job
from SpineUSGuideLogic.scene.jobs import Job
from SpineUSGuideLogic.scene.live.feeds import remove
from SpineUSGuideLogic.scene.nerves.jobs import dataset_job, upright_node
from SpineUSGuideLogic.scene.nerves.segments import classes_in, scan_behind
from SpineUSGuideLogic.scene.own_models import path_to_train

from ..dependencies import STUDY_REQUIREMENTS
from ..widgets import chosen_device, path_of, required

if TYPE_CHECKING:
    from SpineUSGuideLogic.study.annotation.lesson import Lesson

    from .panel import NervePanel


class Teaching:
    def __init__(self, panel: "NervePanel") -> None:
        self.ui = ui = panel.ui.teaching
        self._panel = panel
        self._lesson: Lesson | None = None
        self._shown: slicer.vtkMRMLScalarVolumeNode | None = None  # the frame in turn
        panel.on_click(ui.start, lambda: panel.start(self._lesson_job(), lambda _: self._next(), STUDY_REQUIREMENTS))
        panel.on_click(ui.accept, self._accept)
        panel.on_click(ui.skip, self._next)
        panel.on_click(ui.add, self._add)
        panel.on_click(ui.imports, self._import)
        panel.on_click(ui.train, self._train)

    @property
    def is_under_way(self) -> bool:
        return bool(self._shown and slicer.mrmlScene.IsNodePresent(self._shown))

    def _folder(self) -> Path:
        return required(path_of(self.ui.folder), "Choose the folder of scans first.")

    def _lesson_job(self) -> Job[None]:
        yield 0.0, "Listing the scans"
        from SpineUSGuideLogic.study.annotation.lesson import Lesson

        self._lesson = Lesson(self._folder(), self.ui.rater.text)

    def _next(self) -> None:
        lesson, panel = self._lesson, self._panel
        assert lesson is not None
        self._panel.stop_pointing()
        for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode") if self.is_under_way else ():
            if scan_behind(node) is self._shown:
                remove(node)
        remove(self._shown)
        self._shown, label = None, lesson.advance()
        if label is None or lesson.frames is None:
            panel.tell("\n".join([f"{lesson.progress} Now press Train.", *lesson.unreadable]))
            return
        self._shown = upright_node(lesson.frames, label.frame or 0, Path(label.file).stem)
        self.ui.subject.setText(label.subject)
        panel.ui.volume.setCurrentNode(self._shown)
        panel.start_pointing(f"{lesson.progress} This is {label.file}. ")

    def _accept(self) -> None:
        lesson, node = self._lesson, self._panel.ui.segmentation.currentNode()
        assert lesson is not None and lesson.frames is not None
        if node is None or scan_behind(node) is not self._shown:
            raise InputError("No nerve is outlined. Click on it, or skip this scan.")
        lesson.accept(lesson.frames.turn.restore(classes_in(node, self._shown)[0]), self.ui.subject.text)
        self._next()

    def _add(self) -> None:
        panel, folder = self._panel, self._folder()
        volume, segmentation = panel.ui.volume.currentNode(), panel.ui.segmentation.currentNode()
        if not (volume and segmentation):
            raise InputError("Choose a scan and its segmentation first.")
        job = dataset_job(volume, segmentation, folder, self.ui.subject.text, self.ui.rater.text)
        panel.start(job, lambda count: panel.tell(f"Added {count} frame(s) to {folder}."))

    def _import(self) -> None:
        labels = [f"--nerve={name.strip()}" for name in self.ui.nerve_labels.text.split(",") if name.strip()]
        words = ["labels", "import", self._folder(), f"--rater={self.ui.rater.text.strip() or 'imported'}", *labels]
        self._run(words)

    def _train(self) -> None:
        panel, out = self._panel, path_to_train("nerve", self.ui.name.text.strip())
        if not (self._folder() / "labels.csv").exists():
            raise InputError("The folder has no outlines yet. Press Start to click on its nerves, or import masks.")

        def choose() -> str:
            panel.ui.model.choose(out)
            return f'"{out.stem}" is now the Model. Spine US Live and Study offer it too.'

        words = ["train", "nerve", self._folder(), f"--out={out}", f"--device={chosen_device(panel.ui.device)}"]
        self._run(words, then=choose)

    def _run(self, words: Sequence[object], then: Callable[[], str] | None = None) -> None:
        """Running a command, like reading video, takes more packages than outlining does."""
        self._panel.stop_pointing()
        self._panel.start(command_job(words), lambda end: self._panel.tell(end.in_words(then)), STUDY_REQUIREMENTS)
