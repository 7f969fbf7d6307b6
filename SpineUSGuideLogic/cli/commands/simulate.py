from argparse import Namespace

import numpy as np

from ...errors import InputError
from ...imaging.scan import scan_id
from ...io.atomic import write_json
from ...io.dataset import LABELS_FILE, SIMULATOR, read_labels
from ...io.write import write_plus_sequence, write_volume
from ...simulation.body.anatomy import Anatomy
from ...simulation.body.back import Back
from ...simulation.dataset import simulate_dataset
from ...simulation.frame import Scope
from ...simulation.rendering.textures import Textures
from ...simulation.sample import study_steps
from ...simulation.sweep import sweep_steps
from ...simulation.volume import draw_volume_pose, volume_steps
from ...study.cohort.workers import workers_for
from ..console import bar, say, with_bar

_WORTH_PROCESSES = 200  # frames


def run(arguments: Namespace) -> int:
    anatomy, out = Anatomy(arguments.anatomy, arguments.mix, arguments.seed), arguments.out
    if arguments.what == "dataset":
        _dataset(arguments, anatomy)
        say(f"Wrote {out / LABELS_FILE}")
        return 0
    if arguments.view in ("levels", "sacrum", "none"):
        raise InputError(f"--view {arguments.view} is only for a dataset")
    if unused := [option for option in ("lean", "same", "textures") if getattr(arguments, option)]:
        raise InputError(f"--{unused[0]} is only for a dataset")
    if arguments.what == "study":
        with_bar("Simulating", study_steps(out, anatomy, arguments.subjects, arguments.seed))
        say(f"Wrote {out / 'scans'} and {out / 'needle.csv'}. Both are simulated.")
        return 0
    truth = out.parent / f"{scan_id(out.name)}.truth.json"
    if out.exists() and not truth.exists():
        raise InputError(f"{out}: it exists, and the simulator did not make it; choose another name")
    rng = np.random.default_rng(arguments.seed)
    back = Back.draw(anatomy.draw(rng)[1], rng)
    if arguments.what == "volume":
        volume = with_bar(
            "Simulating", volume_steps(back, *draw_volume_pose(back, rng), arguments.seed, arguments.geometry)
        )
        write_volume(out, volume.voxels, volume.ijk_to_ras, volume.fan)
        frames = volume.frames
    else:
        sweep = with_bar("Simulating", sweep_steps(back, rng, transverse=arguments.view != "paramedian"))
        write_plus_sequence(out, sweep.pixels, sweep.pixel_to_ras, sweep.times)
        frames = sweep.frames
    write_json(truth, {"frames": [frame.to_dict() for frame in frames]})
    say(f"Wrote {out} and {truth}")
    return 0


def _dataset(arguments: Namespace, anatomy: Anatomy) -> None:
    out = arguments.out
    if (out / LABELS_FILE).exists() and any(label.rater != SIMULATOR for label in read_labels(out)):
        raise InputError(f"{out}: it holds labels that the simulator did not make; choose another folder")
    scope = Scope(arguments.view, arguments.same, Textures(arguments.textures), arguments.lean)
    processes = workers_for(arguments.jobs, arguments.frames >= _WORTH_PROCESSES)
    with processes as workers, bar("Simulating", arguments.frames, unit="frame") as progress:
        options = arguments.frames, arguments.seed, arguments.layout, scope, workers.map
        for count in simulate_dataset(out, anatomy, *options):
            progress.update(count)
