import subprocess
import sys

from . import inputs
from .measuring import command, process

_MODULES = """
import sys, time
from Testing.benchmarks.speed.measuring import slicer
slicer()
sys.path.insert(0, "SpineUSGuide")
start = time.perf_counter()
import SpineUSGuide, SpineUSLive, SpineUSNerve, SpineUSStudy
print(f"  the four modules: {time.perf_counter() - start:.3f} s; torch imported: {'torch' in sys.modules}")
"""


def start(folder):
    command("--help")
    command("doctor")
    inputs.write_stills(folder / "stills", 31)
    process("importing torch", [[sys.executable, "-c", "import torch"]] * 3)
    command("analyze", folder / "stills/30.png", "--spacing", 0.25, "--out", folder / "out", runs=3, earlier_too=True)
    command("demo", "--out", folder / "demo")
    subprocess.run([sys.executable, "-c", _MODULES], check=True)
