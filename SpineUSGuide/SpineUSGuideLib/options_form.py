"""The overrides. Every field starts at the value that leaves the choice to the volume."""

from pathlib import Path

import qt
import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.guidance.settings import Settings
from SpineUSGuideLogic.scene.options import Options

from .model_selector import ModelSelector
from .scale_form import ScaleForm
from .widgets import DEVICE_TIP, button, choice, chosen_device, column, device_choice, number, row, section

_TITLE = "Overrides"
_AUTOMATIC = "automatic"


class OptionsForm:
    def __init__(self, volumes: slicer.qMRMLNodeComboBox) -> None:
        self.scale = ScaleForm(volumes)
        self.kind = _choice("volume", "clip")
        self.beam_axis = _choice("+i", "-i", "+j", "-j", "+k", "-k")
        self.plane_axis = _choice("i", "j", "k")
        self.cephalad = _choice("left", "right")
        self.side = _choice("left", "right")
        self.probe = _choice("across", "along")
        self.needle = number(10, 300, 0, " mm")
        self.spacing = [number(0, 9.9, 4, "", unset) for unset in ("header", "as i", "header")]
        self.fan_sweep = number(0, 180, 1, "°", "no fan")
        self.fan_radius = number(0, 500, 1, " mm")
        self.device = device_choice()
        self.method = _choice("guide", "thesis")
        self.model = ModelSelector(nerves=False, on_change=self._update_title)
        self.reset = button("Reset", "Leave every choice to the volume.")

        contents = qt.QWidget()
        form = qt.QFormLayout(contents)
        form.setContentsMargins(0, 0, 0, 0)
        for label, fields, tip in [
            ("Probe lies", [self.probe], "Across or along the spine. Only such views are then considered."),
            ("Read as", [self.kind], "Whether the slices are planes in space, or frames in time."),
            (
                "Beam axis",
                [self.beam_axis],
                "The axis along which the sound travels; -j for a picture that is upside down.",
            ),
            ("Plane axis", [self.plane_axis], "The axis along which a volume's sagittal planes are stacked."),
            ("Head is to the", [self.cephalad], "The side of the image that is towards the head."),
            ("Side of the back", [self.side], "The patient's side that was scanned."),
            ("Needle length", [self.needle], "A path longer than this is flagged."),
            ("Spacing i, j, k (mm)", self.spacing, "Between columns, rows and slices, where the header is wrong."),
            ("Fan sweep, radius", [self.fan_sweep, self.fan_radius], "For the raw planes of a motorised probe."),
            ("Device", [self.device], DEVICE_TIP),
            ("Method", [self.method], "Automatic is guide. Thesis runs the methods of Pesteie's 2019 PhD thesis."),
            ("Model", list(self.model.widgets), "The shipped one, or one that you have trained in Spine US Study."),
        ]:
            for field in fields:
                field.setToolTip(tip)
            form.addRow(f"{label}:", row(*fields))
        form.addRow(self.reset)
        self.overrides = section(_TITLE, contents, collapsed=True)
        self.widget = column(self.scale.widget, self.overrides)

        for box in (
            self.probe,
            self.kind,
            self.beam_axis,
            self.plane_axis,
            self.cephalad,
            self.side,
            self.device,
            self.method,
        ):
            box.connect("currentIndexChanged(int)", self._update_title)
        for spin in (self.needle, *self.spacing, self.fan_sweep, self.fan_radius):
            spin.connect("valueChanged(double)", self._update_title)
        self.reset.clicked.connect(lambda: self.write(Options()))
        volumes.connect("currentNodeChanged(vtkMRMLNode*)", lambda _volume: self._forget_written_spacing())
        self.write(Options())

    def read(self) -> Options:
        i, j, k = (box.value for box in self.spacing)
        if (j or k) and not i:
            raise InputError("Give the spacing along i too.")
        if self.fan_radius.value and not self.fan_sweep.value:
            raise InputError("Give the fan's sweep too, or set its radius to 0.")
        return self.scale.applied_to(self._values())

    def write(self, options: Options) -> None:
        settings = options.settings
        self.scale.write(options)
        for combo, value in [
            (self.kind, options.kind),
            (self.beam_axis, settings.beam_axis),
            (self.plane_axis, settings.plane_axis),
            (self.cephalad, settings.cephalad),
            (self.side, settings.side),
            (self.probe, settings.probe),
            (self.device, options.device),
            (self.method, None if options.method == "guide" else options.method),
        ]:
            combo.setCurrentIndex(max(combo.findText(value or _AUTOMATIC), 0))
        self.needle.setValue(settings.needle_mm)
        i, j, k, *_ = *(options.spacing_mm or ()), 0.0, 0.0, 0.0
        for box, millimetres in zip(self.spacing, (i, 0.0 if j == i else j, k), strict=True):
            box.setValue(millimetres)
        self._written_spacing = [box.value for box in self.spacing]
        sweep, radius = options.fan or (0.0, 0.0)
        self.fan_sweep.setValue(sweep)
        self.fan_radius.setValue(radius)
        self.model.choose(Path(options.model) if options.model else None)

    def _forget_written_spacing(self) -> None:
        """It came back with an earlier analysis, perhaps from its clicked marks, and is that scan's alone."""
        if [box.value for box in self.spacing] == self._written_spacing:
            for box in self.spacing:
                box.setValue(0)

    def _values(self) -> Options:
        i, j, k = (box.value for box in self.spacing)
        spacing, sweep = (i, j or i, k) if k else (i, j or i), self.fan_sweep.value
        return Options(
            settings=Settings(
                beam_axis=_chosen(self.beam_axis),
                plane_axis=_chosen(self.plane_axis),
                cephalad=_chosen(self.cephalad),
                side=_chosen(self.side),
                needle_mm=self.needle.value,
                probe=_chosen(self.probe),
            ),
            kind=_chosen(self.kind),
            spacing_mm=spacing if i else None,
            fan=(sweep, self.fan_radius.value) if sweep else None,
            model=str(self.model.path) if self.model.path else None,
            device=chosen_device(self.device),
            method=_chosen(self.method) or "guide",
        )

    def _update_title(self) -> None:
        """An override left over from another volume must not hide in a collapsed section."""
        self.overrides.text = _TITLE if self._values() == Options() else f"{_TITLE} (in use)"


def _choice(*values: str) -> qt.QComboBox:
    return choice(_AUTOMATIC, *values)


def _chosen(box: qt.QComboBox) -> str | None:
    return box.currentText if box.currentIndex else None
