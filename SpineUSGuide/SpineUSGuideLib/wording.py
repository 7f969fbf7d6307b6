"""What the panels say. The values of an analysis are those of result.json."""

from typing import Any

from SpineUSGuideLogic.scene.results.analysis import Analysis

NOTICE = "For research only. Not a medical device, and no substitute for loss of resistance."
METHODS = {
    "guide": "spine",
    "thesis": "spine, the published networks",
    "nerve": "nerves and vessels",
    "nerve-paper": "one nerve, the published method",
}
COLUMNS = ["#", "Depth", "Repeatability", "Window", "Path"]
_UNKNOWN = "unknown"
_GRADES = {
    "both": "Both complexes are seen.",
    "one": "One of the two complexes is seen.",
    "neither": "Neither complex is seen, so the depth is to the bone above the ligament.",
}
Values = dict[str, Any]


def cells(interspace: Values, correction: Values | None) -> list[str]:
    depth = _mm(interspace["depth_mm"])
    if correction and interspace["depth_mm"] is not None:
        moved = "above the skin" if correction["depth_mm"] is None else _mm(correction["depth_mm"])
        depth = f"{moved}\n(model {depth})"
    interval, path = interspace["depth_interval_mm"], interspace["path"] or interspace["midline_path"]
    return [
        " ".join(filter(None, [str(interspace["rank"]), interspace["level"]])),
        depth,
        f"{interval[0]:.1f} to {_mm(interval[1])}" if interval else _UNKNOWN,
        _mm(interspace["window_mm"]),
        _mm(path["length_mm"]) + ("\ntoo long" if path["longer_than_needle"] else "") if path else "none",
    ]


def details(interspace: Values, correction: Values | None, entries: dict[str, str]) -> str:
    lines = [f"Target {interspace['rank']}: plane {interspace['frame']}, confidence {interspace['confidence']:.2f}."]
    if grade := interspace.get("grade"):
        lines.append(_GRADES[grade])
    if interspace["anterior_complex_depth_mm"] is not None:
        lines.append(f"Anterior complex at {_mm(interspace['anterior_complex_depth_mm'])}.")
    lines += [
        _path(path, entries.get(path["approach"])) for path in (interspace["path"], interspace["midline_path"]) if path
    ]
    if interspace["depth_interval_mm"]:
        lines.append("Repeatability is the spread over planes, not agreement with a needle.")
    if correction:
        lines.append("You moved this target. All but its depth are still the model's values.")
    return "\n".join(lines)


def warnings(analysis: Analysis) -> str:
    result = analysis["result"]
    lines = [f"No target. {analysis['advice']}" if result["reason"] else analysis["advice"]]
    if analysis["by_hand"]:
        depth = analysis["by_hand"]["depth_mm"]
        lines.append(f"Placed by hand: {_mm(depth)}." if depth else "The point placed by hand is outside the scan.")
    lines.append(analysis["unstored"])
    lines += [f"Warning: {warning}" for warning in result["warnings"] if warning != analysis["advice"]]
    if not result["spacing_mm"]:
        lines.append("The scale is unknown, so no distances are given. Set it under Face and scale, or Overrides.")
    if result.get("calibration") and result["kind"] != "volume":
        lines.append(f"{result['calibration']}.")
    if len(analysis["targets"]) < len(result["interspaces"]):
        lines.append("Some targets have no markups, because their frames have no tracked position.")
    if any(view["image"] for view in analysis["views"].values()):
        lines.append(
            "The red view shows copies at their true size (the calibrated planes). The markups fit those alone."
        )
    return "\n".join(filter(None, lines))


def reading(result: Values) -> str:
    how = result["reading"]
    facts = [_fact(name, how) for name, value in how.items() if value and not name.endswith("_from")]
    spacing = result["spacing_mm"]
    lines = [
        f"Read as a {result['kind']}" + (f": {', '.join(facts)}." if facts else "."),
        f"Pixels: {spacing[0]:.3g} by {spacing[1]:.3g} mm ({result['spacing_source']})."
        if spacing
        else "Pixels: of unknown size.",
        f"Head's side of the image: {result['cephalad'] or _UNKNOWN}. Side of the back: {result['side'] or _UNKNOWN}.",
        *(f"{name.capitalize()}: {result['provenance'].get(name, _UNKNOWN)}." for name in ("method", "device")),
    ]
    return "\n".join(lines)


def _path(path: Values, entry: str | None) -> str:
    parts = [_mm(path["length_mm"])]
    for direction in () if entry else ("cephalad", "medial"):
        if (angle := path[f"{direction}_angle_deg"]) is not None:
            parts.append(f"{round(angle)}° {direction}")
    if path["clearance_mm"] is not None:
        parts.append(f"{_mm(path['clearance_mm'])} clear of bone")
    flag = " Longer than the needle." if path["longer_than_needle"] else ""
    return f"{path['approach'].capitalize()} path: {', '.join(parts)}.{flag} {entry or ''}".strip()


def _fact(name: str, reading: Values) -> str:
    value, chosen_by = reading[name], reading.get(f"{name}_from")
    label = name.replace("_", " ")
    if isinstance(value, list):
        return "voxels " + " by ".join("?" if size is None else f"{size:.3g}" for size in value) + " mm"
    if value is True:
        return label
    return f"{label} {value}" + (f" ({'set by you' if chosen_by == 'user' else 'found'})" if chosen_by else "")


def _mm(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{value:.1f} mm"
