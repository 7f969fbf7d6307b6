"""A scanner profile: the face and the scale that the user settled, once for each depth setting."""

from dataclasses import dataclass, replace

from ...errors import InputError
from ..sector_finding.depth_setting import CurvedProbe, DepthSetting


@dataclass(frozen=True)
class SavedSetting:
    setting: DepthSetting
    face: tuple[float, float] | None  # column, row
    spacing_mm: tuple[float, float] | None

    @property
    def probe(self) -> CurvedProbe | None:
        size = self.spacing_mm[0] if self.spacing_mm else self.setting.ruler_mm
        if not (size and (probe := self.setting.probe(size))):
            return None
        hidden_mm = abs(self.face[1] - self.setting.face[1]) * size if self.face else 0
        return replace(probe, radius_mm=probe.radius_mm - hidden_mm)


@dataclass(frozen=True)
class ScannerProfile:
    settings: tuple[SavedSetting, ...] = ()

    @property
    def probes(self) -> list[CurvedProbe]:
        return [probe for saved in self.settings if (probe := saved.probe)]

    def with_setting(self, new: SavedSetting) -> "ScannerProfile":
        """Adds or replaces a setting. What the user leaves open now stays as it was settled before."""
        if not new.setting.is_distinctive:
            raise InputError(
                "nothing on this screen shows its depth setting, so a profile could not tell which scans it is for"
            )
        if old := next((saved for saved in self.settings if saved.setting.matches(new.setting)), None):
            new = SavedSetting(new.setting, new.face or old.face, new.spacing_mm or old.spacing_mm)
        return ScannerProfile((*(saved for saved in self.settings if saved is not old), new))
