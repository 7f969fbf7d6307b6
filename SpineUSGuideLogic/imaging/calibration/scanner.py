"""A scanner profile: the face and the scale that the user settled, once for each depth setting."""

from dataclasses import dataclass

from ...errors import InputError
from .depth_setting import DepthSetting


@dataclass(frozen=True)
class Settled:
    setting: DepthSetting
    face: tuple[float, float] | None  # column, row
    spacing_mm: tuple[float, float] | None


@dataclass(frozen=True)
class Scanner:
    settings: tuple[Settled, ...] = ()

    def settled_for(self, setting: DepthSetting | None) -> Settled | None:
        return next((known for known in self.settings if setting and known.setting.matches(setting)), None)

    def with_setting(self, new: Settled) -> "Scanner":
        """What the user leaves open now stays as it was settled before."""
        if not new.setting.is_telling:
            raise InputError(
                "nothing on this screen shows its depth setting, so a profile could not tell which scans it is for"
            )
        if old := self.settled_for(new.setting):
            new = Settled(new.setting, new.face or old.face, new.spacing_mm or old.spacing_mm)
        return Scanner((*(known for known in self.settings if known is not old), new))
