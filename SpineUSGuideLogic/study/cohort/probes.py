"""How the probe lay in each scan of a cohort, from the view that the scan is named by."""

from dataclasses import replace

from ...guidance.options import Options
from .naming import Naming

_PROBE_IN = {"transverse": "across", "paramedian": "along"}


def with_probe(options: Options, naming: Naming) -> Options:
    """A probe that the user has given holds for every scan."""
    if naming.view is None or naming.view_is_vague or options.settings.probe or options.of_nerves:
        return options
    return replace(options, settings=replace(options.settings, probe=_PROBE_IN[naming.view]))
