"""Where the pictures go."""

from io import BytesIO
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parents[2]
IMAGES = ROOT / "Docs" / "images"


def save(picture, name, **options):
    picture.save(path := IMAGES / f"{name}.webp", **{"quality": 80} | options)
    print(f"{path.relative_to(ROOT)}: {path.stat().st_size // 1000} kB", flush=True)


def save_figure(figure, name):
    figure.savefig(buffer := BytesIO(), format="png", dpi=100, facecolor=figure.get_facecolor())
    save(Image.open(buffer).convert("RGB"), name)
