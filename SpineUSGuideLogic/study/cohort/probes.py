"""How the probe lay in each scan of a cohort, from the view that the scan is named by."""

from dataclasses import replace

from ...guidance.options import Options
from .batch import attempt

_PROBE_IN = {"transverse": "across", "paramedian": "along"}


def with_probe(options: Options, name: str, view: str | None) -> Options:
    """A probe that the user has given holds for every scan."""
    if view is None or options.settings.probe or options.of_nerves:
        return options
    # A volume is cut along the spine however the probe lay, so "across" would rule out each of its planes.
    if view == "transverse" and attempt(name, lambda: options.read(name).kind == "volume", lambda _error: False):
        return options
    return replace(options, settings=replace(options.settings, probe=_PROBE_IN[view]))
