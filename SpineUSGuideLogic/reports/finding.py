"""What the model made of a stored scan, for somebody who checks it. Advice on moving the probe comes too late then."""

from ..imaging.views import TRANSVERSE_VIEWS
from .summary import Values, number_in

LIGAMENT, BONE = "ligament", "bone"
_OPEN_WINDOW_MM = 3.0  # version 0.2.0 went to the bone under this, without recording it. 0.1.0 never did
_MEASURED = {LIGAMENT: "It measured to the ligament.", BONE: "The window is shut, so it measured to the bone above it."}
_SEEN = {
    "lamina": "the laminae",
    "facet": "the facet joints",
    "transverse_process": "the transverse processes",
    "spinous_sagittal": "the spinous processes, along the spine",
    "sacrum_sagittal": "the sacrum, along the spine",
    "interspace": "an interspace, across the spine",
    "spinous": "a spinous process, across the spine",
    "sacrum": "the sacrum, across the spine",
    "off_centre": "a view across the spine, off the midline",
}
_WHY_NO_TARGET = {
    "no_sector": "It found no ultrasound image.",
    "no_contact": "The probe seems to be off the skin.",
    "no_spine": "It saw no spine.",
    "wrong_view": "It does not measure in that view.",
    "no_window": "It was not sure of a posterior complex.",
    "unstable": "The frames do not agree on a target.",
    "frozen": "The picture was frozen.",
}


def depth_to(row: Values) -> str | None:
    """What the depth in a table's row ends at, where the row tells."""
    if number_in(row, "depth_mm") is None or row.get("version") == "0.1.0":
        return None
    if recorded := row.get("depth_to"):
        return str(recorded)
    if (window := number_in(row, "window_mm")) is not None:
        return LIGAMENT if window >= _OPEN_WINDOW_MM else BONE
    return LIGAMENT if row.get("view") in TRANSVERSE_VIEWS else None


def finding_in_words(row: Values) -> str:
    """Of a summary's row, without its depth."""
    seen, confidence = _SEEN.get(row.get("view", "")), number_in(row, "confidence")
    sentences = [
        # A plane with a target may show the facet joints as well, and be named after them.
        (seen and f"It saw {seen}.") if confidence is None else _MEASURED.get(depth_to(row) or ""),
        _WHY_NO_TARGET.get(row.get("reason", "")),
        None if confidence is None else f"Its confidence in the target is {confidence:.0%}.",
    ]
    return " ".join(filter(None, sentences))
