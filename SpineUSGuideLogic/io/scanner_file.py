"""A scanner profile as a JSON file. It holds a few numbers for each depth setting, and no picture."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, parsing
from ..imaging.calibration.record import SavedSetting
from ..imaging.sector_finding.depth_setting import DepthSetting
from .atomic import write_json

SCANNER_FORMAT = 1
_MAX_BYTES = 1 << 20


def read_scanner(path: str | Path) -> tuple[SavedSetting, ...]:
    if not Path(path).is_file():
        raise InputError(f"{path}: the scanner profile does not exist")
    with parsing(f"{path}: not a scanner profile, or a damaged one"), Path(path).open("rb") as file:
        saved = json.loads(file.read(_MAX_BYTES))
        if saved["format"] > SCANNER_FORMAT:
            raise InputError(f"{path}: the scanner profile needs a newer version of SpineUSGuide")
        return tuple(map(_settled, saved["depth_settings"]))


def add_to_scanner(path: str | Path, new: SavedSetting) -> None:
    """Starts the profile, or adds to it. What the user leaves open now stays as it was settled before."""
    earlier = read_scanner(path) if Path(path).exists() else ()
    if not new.setting.is_distinctive:
        raise InputError(
            "nothing on this screen shows its depth setting, so a profile could not tell which scans it is for"
        )
    if old := next((saved for saved in earlier if saved.setting.matches(new.setting)), None):
        new = SavedSetting(new.setting, new.face or old.face, new.spacing_mm or old.spacing_mm)
    settings = [*(saved for saved in earlier if saved is not old), new]
    write_json(path, {"format": SCANNER_FORMAT, "depth_settings": list(map(asdict, settings))})


def depth_setting_from(saved: dict[str, Any]) -> DepthSetting:
    """Reads a depth setting as a profile or a result holds it."""
    radius, half_width, ruler_mm = (
        saved[name] and _sizes([saved[name]] * 2)[0] for name in ("radius", "half_width", "ruler_mm")
    )
    ticks = saved["ticks"] and _sizes(saved["ticks"])
    columns, rows = _sizes(saved["screen"])
    return DepthSetting((int(columns), int(rows)), _pair(saved["face"]), radius, half_width, ticks, ruler_mm)


def _settled(saved: dict[str, Any]) -> SavedSetting:
    face, spacing = saved["face"], saved["spacing_mm"]
    return SavedSetting(depth_setting_from(saved["setting"]), face and _pair(face), spacing and _sizes(spacing))


def _pair(values: Any) -> tuple[float, float]:
    first, second = map(float, values)
    if not np.isfinite([first, second]).all():
        raise ValueError(values)
    return first, second


def _sizes(values: Any) -> tuple[float, float]:
    if min(pair := _pair(values)) <= 0:
        raise ValueError(values)
    return pair
