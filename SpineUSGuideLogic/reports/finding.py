"""What the model made of a stored scan, for somebody who checks it. Advice on moving the probe comes too late then."""

from .summary import Values, number_in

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


def finding_in_words(row: Values) -> str:
    """Of a summary's row, without its depth."""
    seen, confidence = _SEEN.get(row.get("view", "")), number_in(row, "confidence")
    sentences = [
        seen and f"It saw {seen}.",
        _WHY_NO_TARGET.get(row.get("reason", "")),
        None if confidence is None else f"Its confidence in the target is {confidence:.0%}.",
    ]
    return " ".join(filter(None, sentences))
