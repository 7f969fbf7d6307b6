"""The top of the sample study's report, as a browser shows it."""

from PIL import Image

from .browser import show
from .files import save
from .samples import command, sample_study


def draw(work):
    study, shot = sample_study(work), work / "agreement.png"
    command("agreement", study / "results", study / "needle.csv", "--acceptable", 7, "--out", work / "agreement")
    show(work / "agreement/agreement.html", "--window-size=960,1270", f"--screenshot={shot}")
    save(Image.open(shot).convert("RGB"), "agreement", quality=70)
