"""Text at full size: a ruler's numbers to read, and lettering over echoes to find."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from SpineUSGuideLogic.imaging.networks import ALPHABET
from SpineUSGuideLogic.imaging.ruler.numerals import word_picture

from .furniture import Pen, compressed

PATCH_SIDE = 64


def draw_word(pen: Pen) -> tuple[np.ndarray, str]:
    """A word as the reader of numerals is given it, and its spelling in that reader's alphabet."""
    rng = pen.rng
    text = str(rng.choice(rng.integers((10, 31, 60, 200)) * (1, 1, 5, 1)))
    if rng.random() < 0.2:
        text = f"{rng.integers(20)}.{rng.choice([0, 5, int(rng.integers(10))])}"
    text += rng.choice(["", "cm", " cm", "mm", " mm"], p=(0.84, 0.05, 0.05, 0.03, 0.03))
    if rng.random() < 0.2:  # letters that could pass for digits would only teach doubt
        letters = "".join(rng.choice(list("AEFHKMNPRTVWXYadefhknprtuvwxy%+<>*#"), rng.integers(1, 4)))
        text = rng.choice([letters, letters + text[:2], text[:2] + letters])
    size, background = rng.choice([rng.uniform(9, 16), rng.uniform(9, 32)]), rng.choice([0, rng.uniform(0, 60)])
    picture = Image.new("L", (int(size * (len(text) + 1)), int(2 * size)), int(background))
    draw = ImageDraw.Draw(picture)
    draw.fontmode = "1" if rng.random() < 0.2 else "L"
    if rng.random() < 0.04:  # a focus marker
        text = "?"
        draw.regular_polygon((size, size, size * rng.uniform(0.3, 0.6)), int(rng.choice([3, 4, 16])), 30, pen.ink())
    else:
        draw.text(tuple(size / 3 + rng.random(2)), text, max(pen.ink(), int(background) + 90), pen.font(size))
    factors = rng.uniform(max(0.6, 10 / size), 1.4) * np.array([rng.uniform(0.8, 1.2), 1])
    if rng.random() < 0.5:
        picture = picture.resize(tuple((picture.size * factors).astype(int).tolist()), Image.Resampling.BILINEAR)
    if rng.random() < 0.6:
        picture = compressed(picture, rng.uniform(35, 95))
    ink = np.asarray(picture).astype(int) - int(background)
    rows, columns = np.nonzero(ink >= ink.max() * rng.uniform(0.2, 0.5))
    box = slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)
    spelling = "".join(letter if letter in ALPHABET else "?" for letter in text.replace(" ", ""))
    return word_picture(np.asarray(picture), box), spelling


def draw_lettered_patch(pen: Pen, pictures: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Part of one of the pictures, perhaps with text over it, and where the text is."""
    rng, source = pen.rng, pictures[int(pen.rng.integers(len(pictures)))]
    side = min(PATCH_SIDE * rng.uniform(0.45, 1.6), *source.shape)
    # The near field's bright, thin lines look most like text, so they are shown most.
    left, top = rng.random(2) ** (1, 1.8) * (np.array(source.shape[::-1]) - side)
    patch = Image.fromarray(source).resize((PATCH_SIDE,) * 2, box=(left, top, left + side, top + side))
    if rng.random() < 0.3:
        patch = patch.filter(ImageFilter.UnsharpMask(1.5, int(rng.uniform(50, 250)), 0))
    gain, mask = rng.uniform(0.6, 1.8), Image.new("L", patch.size)
    patch = patch.point(lambda level: min(255, level * gain))
    if rng.random() < 0.2:  # the image's own edge
        ImageDraw.Draw(patch).regular_polygon((*rng.uniform(-40, 100, 2), 60), 4, int(rng.choice([0, 20, 50])), 0)
    for _ in range(rng.choice([0, 1, 1, 2])):
        place, text = tuple(rng.uniform((-30, -5), (45, 55))), pen.words(2)
        font, level = pen.font(rng.choice([rng.uniform(8, 18), rng.uniform(8, 36)])), np.asarray(patch).mean()
        box, draw = ImageDraw.Draw(mask).textbbox(place, text, font), ImageDraw.Draw(patch)
        if rng.random() < 0.15:
            draw.rectangle(np.add(box, (-4, -3, 4, 3)).tolist(), level := int(rng.choice([0, 60, 220])))
        is_dark = level > 180 or (level > 80 and rng.random() < 0.4)
        draw.fontmode = "1" if rng.random() < 0.2 else "L"
        ink = rng.uniform(0, level - 70) if is_dark else min(255, rng.uniform(level + 60, 340))
        draw.text(place, text, int(ink), font, stroke_width=int(rng.random() < 0.1), stroke_fill=0)
        ImageDraw.Draw(mask).rectangle(box, 255)
    if rng.random() < 0.25:
        patch = patch.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 0.8)))
    if rng.random() < 0.5:
        patch = compressed(patch, rng.uniform(40, 95))
    return np.asarray(patch), np.asarray(mask)
