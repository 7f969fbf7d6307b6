"""The skin seen from behind, with the probe's footprint, the midline, and each needle's entry and direction."""

import io
from base64 import b64encode

import numpy as np

from ..guidance.results import Interspace, NeedlePath, Ras, Result
from ..imaging.views import TRANSVERSE_VIEWS
from .sheet import BLACK, Sheet

_BESIDE_MIDLINE_MM = 3.0  # any nearer, and an operator cannot tell which way the midline lies
_PICTURE = ("the left of the picture", "the right of the picture")
_VOLUME = ("the side where the volume begins", "the side where the volume ends")
_SIZE, _TEXT, _PROBE_WIDTH_MM = (800, 560), 24, 14.0
_SKIN, _PROBE, _MIDLINE, _NEEDLE = "#fbeee4", "#c9ced6", "#187a33", "#c4127f"


class SkinMap:
    """Places are (sideways, lengthways) from the probe's centre. `sides` and `ends` name each axis's two ways.

    `sides` is None where only the midline tells one side from the other.
    """

    def __init__(self, result: Result, interspace: Interspace) -> None:
        plane, is_volume = result.planes[interspace.frame], result.kind == "volume"
        self._paths = [path for path in (interspace.path, interspace.midline_path) if path]
        self._probe = result.planes[len(result.planes) // 2] if is_volume else plane
        self._centre, down = self._probe.depth_axis
        assert plane.plane_to_ras is not None
        right = plane.plane_to_ras[:, 0] * plane.rightwards / np.linalg.norm(plane.plane_to_ras[:, 0])
        first, last = (result.planes[at] if is_volume else plane for at in (0, len(result.planes) - 1))
        out = np.cross(right, down) * is_volume
        out *= np.sign((last.to_ras(np.array([0, 50.0])) - first.to_ras(np.array([0, 50.0]))) @ out)
        self._is_across, headwards = result.frames[interspace.frame].view in TRANSVERSE_VIEWS, self._paths[0].headwards
        self._axes = np.array([right, out] if self._is_across else [out, right])
        self.sides: tuple[str, str] | None = _PICTURE if self._is_across else _VOLUME if is_volume else None
        self.ends = _VOLUME if self._is_across else _PICTURE
        if headwards is not None:
            self._axes[1], self.ends = headwards, ("the feet", "the head")
        self.midline: float | None = None
        if interspace.midline:
            on_skin, beside_aim = interspace.midline
            if result.side and interspace.path and not self._is_across:
                lateral = np.subtract(interspace.path.aim_ras_mm, beside_aim) @ self._axes[0]
                self._axes[0] *= np.sign(lateral) * (1 if result.side == "right" else -1)
                self.sides = ("the patient's left", "the patient's right")
            elif self.sides == _VOLUME and abs(self.place_of(on_skin)[0]) >= _BESIDE_MIDLINE_MM:
                self._axes[0] *= np.sign(np.cross(down, self._axes[1]) @ self._axes[0])
                self.sides = None
            self.midline = self.place_of(on_skin)[0]

    def place_of(self, ras: Ras) -> list[float]:
        return (self._axes @ np.subtract(ras, self._centre)).tolist()

    def entry_in_words(self, path: NeedlePath) -> str:
        """As one would mark the skin, such as "from the probe's centre, 12 mm towards the feet"."""
        sideways, lengthways = self.place_of(path.entry_ras_mm)
        beside = _towards(sideways, self.sides) if self.sides else _by_midline(sideways, self.midline or 0)
        parts = [part for part in (_towards(lengthways, self.ends), beside) if part]
        return f"from the probe's centre, {', then '.join(parts)}" if parts else "at the probe's centre"

    def path_in_words(self, path: NeedlePath) -> str:
        has_crossed = (
            self.midline is not None and (self.place_of(path.entry_ras_mm)[0] - self.midline) * self.midline > 0
        )
        medially = "back towards the midline" if has_crossed and path.approach != "midline" else "towards the midline"
        sideways = ("away from the midline", medially)
        if path.approach == "midline" and self.midline is not None:  # it is on the midline already
            leaning = self.place_of(path.aim_ras_mm)[0] - self.place_of(path.entry_ras_mm)[0]
            by_probe = "away from the probe's side" if leaning * self.midline > 0 else "towards the probe's side"
            sideways = (f"towards {self.sides[leaning > 0]}" if self.sides else by_probe,) * 2
        angles = [
            f"{abs(round(angle))}\N{DEGREE SIGN} {ways[angle > 0]}"
            for angle, ways in (
                (path.cephalad_angle_deg, ("towards the feet", "towards the head")),
                (path.medial_angle_deg, sideways),
            )
            if angle and round(angle)
        ]
        aim = f"{' and '.join(angles)} from the probe's axis" if angles else "parallel to the probe's axis"
        return f"Entry: {self.entry_in_words(path)}. Aim {aim}."

    def picture(self) -> str:
        """A PNG file in base64, as a page or a label embeds it."""
        assert self._probe.sector is not None
        half = np.array([_PROBE_WIDTH_MM / 2, abs(self._probe.sector.beam_to_plane(np.zeros(2))[0])])
        half = half[::-1] if self._is_across else half
        ways = np.array([[self.place_of(path.entry_ras_mm), self.place_of(path.aim_ras_mm)] for path in self._paths])
        all_places = np.vstack([half, -half, *ways])
        low, high, (width, height) = all_places.min(axis=0), all_places.max(axis=0), _SIZE
        scale = min((np.subtract(_SIZE, (340, 130)) / (high - low)).min(), 9) * np.array([1, -1])
        origin = np.divide(_SIZE, 2) - (low + high) / 2 * scale
        sheet = Sheet(_SIZE, "RGB")
        sheet.box((0, 0, *_SIZE), _SKIN)
        sheet.box((*(origin - half * abs(scale)), *(origin + half * abs(scale))), _PROBE)
        sheet.write(origin + np.array([0, -half[1] * scale[0] + 6]), "probe", _TEXT, BLACK, "ma")
        if self.midline is not None:
            x = origin[0] + self.midline * scale[0]
            sheet.line([(x, 74), (x, height - 44)], _MIDLINE, 4, dash=12)
            sheet.write((x, 70), "midline", _TEXT, _MIDLINE, "md")
        for path, (entry, aim) in zip(self._paths, origin + ways * scale, strict=True):
            sheet.line([origin, (origin[0], entry[1])], BLACK, 2, dash=4)
            sheet.line([(origin[0], entry[1]), entry], BLACK, 2, dash=4)
            sheet.arrow(entry, aim, _NEEDLE, 5)
            sheet.dots(entry, 10, _NEEDLE)
            is_first, outwards = path is self._paths[0], 1 if entry[0] >= origin[0] else -1
            at, anchor = ((16 * outwards, 0), "lm" if outwards > 0 else "rm") if is_first else ((0, 16), "ma")
            sheet.write(entry + at, f"{path.approach} entry", _TEXT, _NEEDLE, anchor)
        sheet.dots(origin, 7, BLACK)
        for words, y, anchor in zip(self.ends, (height - 8, 8), ("md", "ma"), strict=True):
            sheet.write((width / 2, y), words.removeprefix("the ").upper(), _TEXT, BLACK, anchor)
        for words, x, anchor in zip(self.sides or (), (10, width - 10), ("la", "ra"), strict=False):
            sheet.write((x, 44), words.removeprefix("the "), 0.85 * _TEXT, BLACK, anchor)
        if not self.sides and self.midline is not None:
            sheet.write((width - 10, height - 8), "left and right may be swapped", 0.8 * _TEXT, BLACK, "rd")
        sheet.line([(14, height - 20), (14 + 10 * scale[0], height - 20)], BLACK, 4)
        sheet.write((22 + 10 * scale[0], height - 20), "10 mm", 0.85 * _TEXT, BLACK, "lm")
        sheet.image.save(content := io.BytesIO(), "PNG", compress_level=3)
        return b64encode(content.getvalue()).decode()


def _towards(mm: float, ends: tuple[str, str]) -> str:
    return f"{abs(round(mm))} mm towards {ends[mm > 0]}" if round(mm) else ""


def _by_midline(sideways: float, midline: float) -> str:
    """Both are from the probe's centre. "Towards the midline" alone would hide that the entry lies beyond it."""
    way, gap = abs(round(sideways)), abs(round(midline))
    if not way:
        return ""
    if sideways * midline < 0:
        return f"{way} mm away from the midline"
    if way > gap:
        return f"{gap} mm sideways to the midline and {way - gap} mm beyond it"
    return f"{way} mm sideways, " + (f"to {gap - way} mm short of the midline" if way < gap else "onto the midline")
