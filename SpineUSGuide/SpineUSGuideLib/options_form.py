"""The overrides. Every field starts at the value that leaves the choice to the volume."""

from pathlib import Path
from typing import Any

import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.guidance.settings import Settings
from SpineUSGuideLogic.scene.options import Options

from .model_selector import ModelSelector
from .scale_form import ScaleForm
from .widgets import DEVICE_TIP, button, choice, chosen, chosen_device, column, device_choice, form, number, section

_TITLE = "Overrides"
_AUTOMATIC = "automatic"
_CHOICES = {  # by the name in `Options` or `Settings`: the label, the values, and the tip
    "probe": ("Probe lies", "across along", "Across or along the spine. Only such views are then considered."),
    "kind": ("Read as", "volume clip", "Whether the slices are planes in space, or frames in time."),
    "beam_axis": ("Beam axis", "+i -i +j -j +k -k", "The way the sound travels; -j for a picture that is upside down."),
    "plane_axis": ("Plane axis", "i j k", "The axis along which a volume's sagittal planes are stacked."),
    "cephalad": ("Head is to the", "left right", "The side of the image that is towards the head."),
    "side": ("Side of the back", "left right", "The patient's side that was scanned."),
}


class OptionsForm:
    def __init__(self, volumes: slicer.qMRMLNodeComboBox) -> None:
        self.scale = ScaleForm(volumes)
        self.choices = {name: choice(_AUTOMATIC, *values.split()) for name, (_, values, _) in _CHOICES.items()}
        self.needle = number(10, 300, 0, " mm")
        self.spacing = [number(0, 9.9, 4, "", unset) for unset in ("header", "as i", "header")]
        self.fan_sweep = number(0, 180, 1, "°", "no fan")
        self.fan_radius = number(0, 500, 1, " mm")
        self.device = device_choice()
        self.method = choice(_AUTOMATIC, "guide", "thesis")
        self.model = ModelSelector(nerves=False, on_change=self._update_title)
        self.reset = button("Reset", "Leave every choice to the volume.")

        rows = [
            *((label, [self.choices[name]], tip) for name, (label, _, tip) in _CHOICES.items()),
            ("Needle length", [self.needle], "A path longer than this is flagged."),
            ("Spacing i, j, k (mm)", self.spacing, "Between columns, rows and slices, where the header is wrong."),
            ("Fan sweep, radius", [self.fan_sweep, self.fan_radius], "For the raw planes of a motorised probe."),
            ("Device", [self.device], DEVICE_TIP),
            ("Method", [self.method], "Automatic is guide. Thesis runs the methods of Pesteie's 2019 PhD thesis."),
            ("Model", list(self.model.widgets), "The shipped one, or one that you have trained in Spine US Study."),
        ]
        for _, fields, tip in rows:
            for field in fields:
                field.setToolTip(tip)
        contents = column(form(*((label, *fields) for label, fields, _ in rows)), self.reset)  # type: ignore[arg-type]
        self.overrides = section(_TITLE, contents, collapsed=True)
        self.widget = column(self.scale.widget, self.overrides)

        for box in (*self.choices.values(), self.device, self.method):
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
        self.scale.write(options)
        values = vars(options) | vars(options.settings) | {"method": options.method.replace("guide", _AUTOMATIC)}
        for name, combo in (self.choices | {"device": self.device, "method": self.method}).items():
            combo.setCurrentIndex(max(combo.findText(values[name] or _AUTOMATIC), 0))
        self.needle.setValue(options.settings.needle_mm)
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
        choices: dict[str, Any] = {name: chosen(box) for name, box in self.choices.items()}
        return Options(
            kind=choices.pop("kind"),
            settings=Settings(needle_mm=self.needle.value, **choices),
            spacing_mm=spacing if i else None,
            fan=(sweep, self.fan_radius.value) if sweep else None,
            model=str(self.model.path) if self.model.path else None,
            device=chosen_device(self.device),
            method=chosen(self.method) or "guide",
        )

    def _update_title(self) -> None:
        """An override left over from another volume must not hide in a collapsed section."""
        self.overrides.text = _TITLE if self._values() == Options() else f"{_TITLE} (in use)"
