from argparse import Namespace

from ...guidance.calibration import save_to_scanner
from ...imaging.spacing import spacing_between
from ...io.read import read_scan
from ..console import say


def run(arguments: Namespace) -> int:
    spacing = arguments.spacing
    if arguments.marks:
        first, second, distance_mm = arguments.marks
        spacing = spacing_between((0, first), (0, second), distance_mm)
    say(save_to_scanner(arguments.profile, read_scan(arguments.scan, spacing_mm=spacing), arguments.face))
    return 0
