"""Where the needle goes in, said as one would mark the skin: from the centre of the probe."""

from ..guidance.results import Interspace, NeedlePath, Result
from .skin_map import SkinMap


def entry_in_words(result: Result, interspace: Interspace, path: NeedlePath) -> str:
    """Such as "from the probe's centre, 12 mm towards the feet"."""
    skin = SkinMap(result, interspace)
    sideways, lengthways = skin.place_of(path.entry_ras_mm)
    beside = _towards(sideways, skin.sides) if skin.sides else _by_midline(sideways, skin.midline or 0)
    parts = [part for part in (_towards(lengthways, skin.ends), beside) if part]
    return f"from the probe's centre, {', then '.join(parts)}" if parts else "at the probe's centre"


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


def path_in_words(result: Result, interspace: Interspace, path: NeedlePath) -> str:
    skin = SkinMap(result, interspace)
    has_crossed = skin.midline is not None and (skin.place_of(path.entry_ras_mm)[0] - skin.midline) * skin.midline > 0
    medially = "back towards the midline" if has_crossed and path.approach != "midline" else "towards the midline"
    sideways = ("away from the midline", medially)
    if path.approach == "midline" and skin.midline is not None:  # it is on the midline already
        leaning = skin.place_of(path.aim_ras_mm)[0] - skin.place_of(path.entry_ras_mm)[0]
        by_probe = "away from the probe's side" if leaning * skin.midline > 0 else "towards the probe's side"
        sideways = (f"towards {skin.sides[leaning > 0]}" if skin.sides else by_probe,) * 2
    angles = [
        f"{abs(round(angle))}\N{DEGREE SIGN} {ways[angle > 0]}"
        for angle, ways in (
            (path.cephalad_angle_deg, ("towards the feet", "towards the head")),
            (path.medial_angle_deg, sideways),
        )
        if angle and round(angle)
    ]
    aim = f"{' and '.join(angles)} from the probe's axis" if angles else "parallel to the probe's axis"
    return f"Entry: {entry_in_words(result, interspace, path)}. Aim {aim}."
