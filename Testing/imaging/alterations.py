"""One real or simulated plane as other scanners, settings and converters would export it."""

import io
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from SpineUSGuideLogic.io.write import write_volume
from Testing.io.writers import item, region, write_dicom


@dataclass(frozen=True, eq=False)
class Export:
    pixels: np.ndarray
    face: tuple  # where it truly is, also off the picture
    mm: float  # likewise
    radius_mm: float
    told: bool = True  # whether the user gives `mm`
    shows_depth: bool = True  # whether the skin and the scale can both be seen
    form: str = "png"
    claimed: dict = field(default_factory=dict)  # what a file or the user says instead of the truth

    def save(self, folder):
        """Returns the path, and the spacing that the user types."""
        path, (rows, columns) = folder / f"export.{self.form}", self.pixels.shape
        if self.form == "nrrd":
            write_volume(path, self.pixels[None], np.diag([-self.claimed["mm"], -self.claimed["mm"], 1, 1]))
        elif self.form == "dcm":
            tissue = region(self.claimed.get("box", (0, 0, columns - 1, rows - 1)), self.claimed.get("mm", self.mm))
            if "reference" in self.claimed:
                across, down = (round(part) for part in self.claimed["reference"])
                tissue.update(item(ReferencePixelX0=across, ReferencePixelY0=down))
            write_dicom(
                path, self.pixels[None], **self.claimed.get("header", {"SequenceOfUltrasoundRegions": [tissue]})
            )
        else:
            exif = Image.Exif()
            exif[0x0112] = self.claimed.get("orientation", 1)
            Image.fromarray(self.pixels).save(path, exif=exif, quality=self.claimed.get("quality", 90))
        return path, self.claimed.get("mm", self.mm) if self.told else None

    def beams(self):
        """Each pixel's angle in degrees from the probe's axis, and its depth in millimetres along its beam."""
        down, across = np.indices(self.pixels.shape)
        across, down = (across - self.face[0]) * self.mm, (down - self.face[1]) * self.mm + self.radius_mm
        return np.degrees(np.arctan2(across, down)), np.hypot(across, down) - self.radius_mm

    def imaged(self):
        return ndimage.binary_fill_holes(ndimage.binary_closing(self.pixels > 4, iterations=2)) & (
            self.beams()[1] > -0.1
        )


def padded(export, left, top, right, bottom, level=0):
    pixels = np.pad(export.pixels, ((top, bottom), (left, right)), constant_values=level)
    return replace(export, pixels=pixels, face=(export.face[0] + left, export.face[1] + top))


def cropped(export, left, top, right=None, bottom=None):
    return replace(
        export, pixels=export.pixels[top:bottom, left:right], face=(export.face[0] - left, export.face[1] - top)
    )


def resized(export, factor):
    size = np.round(np.multiply(export.pixels.shape[::-1], factor)).astype(int)
    pixels = np.asarray(Image.fromarray(export.pixels).resize(tuple(size), Image.Resampling.BILINEAR))
    factors = size / export.pixels.shape[::-1]
    return replace(
        export, pixels=pixels, face=tuple((np.add(export.face, 0.5)) * factors - 0.5), mm=export.mm / factors[1]
    )


def drawn_on(export, draw):
    picture = Image.fromarray(export.pixels).copy()  # or Pillow would draw on the array itself
    draw(ImageDraw.Draw(picture))
    return replace(export, pixels=np.asarray(picture))


def compressed(pixels, quality=40):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(buffer))


def with_ruler(export, rng, font=ImageFont.load_default, numbered=True):
    """In a margin of its own, in one of many styles."""
    side, size = rng.choice([-1, 1]), int(rng.integers(11, 20))
    export = padded(export, *((90, 10, 0, 10) if side < 0 else (0, 10, 90, 10)))
    step, every = [(5, 2), (5, 4), (10, 1), (10, 2), (2, 5), (5, 2)][rng.integers(6)]
    column, inwards = 45 if side < 0 else export.pixels.shape[1] - 45, rng.choice([-1, 1])
    length, thickness, ink = rng.integers(2, 8), rng.integers(1, 3), int(rng.integers(150, 256))
    style, has_line = rng.choice(["{cm:g}", "{cm:g}", "{cm:.1f}", "{mm}"]), rng.random() < 0.25
    rows = np.arange(export.face[1], len(export.pixels) - 12, step / export.mm)

    def draw(pen):
        for count, row in enumerate(rows.round()):
            ends = sorted((column, column - inwards * length * (1 + (count % every == 0))))
            pen.rectangle((ends[0], row, ends[1], row + thickness - 1), ink)
            if numbered and count % every == 0:
                text = style.format(cm=count * step / 10, mm=count * step)
                pen.text((column + 5 * inwards, row), text, ink, font(size), "lm" if inwards > 0 else "rm")
        if has_line:
            pen.line((column, rows[0], column, rows[-1]), ink)

    return drawn_on(export, draw)


def with_banner(export, rng, text="DOE, JANE 04.07.1984  General Hospital"):
    height, level = int(rng.integers(22, 44)), int(rng.integers(30, 110))

    def draw(pen):
        pen.rectangle((0, 0, 4000, height - 1), level)
        pen.text((rng.integers(4, 100), 3), text, 255, font_size=height // 2)

    return drawn_on(padded(export, 0, height, 0, 0), draw)


def as_linear(export, half_width_mm=19):
    """The middle of the picture, straightened under the face."""
    across = np.arange(-half_width_mm, half_width_mm, export.mm)
    angles, down = across / export.radius_mm, np.arange(0.5, len(export.pixels) - export.face[1] - 1)[:, None]
    rise = export.radius_mm * (1 - np.cos(angles)) / export.mm * np.exp(-down * export.mm / 12)
    places = np.broadcast_arrays(export.face[1] + down - rise, export.face[0] + across / export.mm)
    return replace(
        export, pixels=ndimage.map_coordinates(export.pixels, places, order=1), face=((len(across) - 1) / 2, -0.5)
    )


def at_setting(export, factor, ruler=None):
    """The same echoes at another depth setting: on one screen, with the top of the picture fixed."""
    export = padded(resized(export, factor), round(500 - export.face[0] * factor), 20, 600, 400)
    export = cropped(export, 200, 0, 800, 460)
    return export if ruler is None else with_ruler(export, np.random.default_rng(3), numbered=ruler)


def fan_zoomed(export, hidden_mm, half_angle=40):
    angle, depth = export.beams()
    inside = (depth > hidden_mm) & (np.abs(angle) < half_angle)
    return replace(export, pixels=export.pixels * inside, shows_depth=False)


def magnified(pixels, factor):
    """A linear image that fills the picture, at a depth setting that is so many times shallower."""
    rows, columns = pixels.shape
    down, across = (np.arange(rows) + 0.5) / factor - 0.5, (np.arange(columns) - columns / 2) / factor + columns / 2
    return ndimage.map_coordinates(pixels, np.meshgrid(down, across, indexing="ij"), order=1, mode="mirror")


def in_air(pixels, rng):
    """The lines under a linear probe's lens, and then noise."""
    ringing = pixels.mean(axis=1, keepdims=True) * (np.arange(len(pixels))[:, None] < len(pixels) / 15)
    return (ringing + rng.integers(0, 12, pixels.shape)).clip(0, 255).astype(np.uint8)


def _margin(export, rng):
    return padded(export, *rng.integers(0, 200, 4))


def _surround(export, rng):
    export = with_banner(with_ruler(padded(export, *rng.integers(0, 90, 4)), rng, numbered=False), rng)
    return drawn_on(export, lambda pen: pen.text((3, 60), "C5-2\nGain 55\nFR 30", 230, font_size=13))


def _grey_background(export, rng):
    export = replace(export, pixels=np.maximum(export.pixels, np.uint8(rng.integers(6, 22))))
    return padded(export, 0, int(rng.integers(0, 60)), 0, int(rng.integers(0, 60)))


def _grey_margin(export, rng):
    return padded(export, *rng.integers(10, 120, 4), level=int(rng.integers(10, 70)))


def _white_background(export, rng):
    angle, depth = export.beams()
    inside = (np.abs(angle) <= np.abs(angle[(depth > 0) & (depth < 3) & (export.pixels > 30)]).max()) & (depth > -0.1)
    return replace(export, pixels=np.where(inside & (depth < rng.uniform(68, 75)), export.pixels, 255).astype("u1"))


def _edge_line(export, rng):
    export = cropped(replace(export, pixels=np.maximum(export.pixels, np.uint8(10))), 0, int(rng.integers(0, 12)))
    return drawn_on(export, lambda pen: pen.rectangle((0, 0, 4000, rng.integers(0, 2)), 255))


def _grey_bar(export, rng):
    pixels = (export := cropped(export, int(rng.integers(30, 70)), 0)).pixels.copy()
    pixels[10:150, : rng.integers(25, 55)] = np.linspace(255, 0, 140)[:, None]
    return replace(export, pixels=pixels)


def _settings_text(export, rng):
    export, lines = (
        cropped(export, 70, 0, -int(rng.integers(50, 90))),
        "41Hz/9cm\nAbdomen\nGain -9\nMap 3 / 5\nSmooth 2",
    )
    return drawn_on(
        export,
        lambda pen: pen.text((export.pixels.shape[1] - 3, 2), lines, 255, anchor="ra", align="right", font_size=13),
    )


def _dim_face(export, rng):
    gain = np.clip(export.beams()[1] / rng.uniform(4, 7), rng.uniform(0.1, 0.3), 1)
    return replace(export, pixels=(export.pixels * gain).astype("u1"), form="jpg")


def _upside_down(export, rng):
    return replace(export, pixels=export.pixels[::-1], face=(export.face[0], len(export.pixels) - 1 - export.face[1]))


def _exif(export, rng):
    return replace(export, pixels=np.rot90(export.pixels), form="jpg", claimed={"orientation": 6})


def _sixteen_bits(export, rng):
    pixels = export.pixels.astype("u2") * 16
    pixels[rng.integers(0, 8, 4), rng.integers(0, 8, 4)] = 65535
    return replace(export, pixels=pixels)


def _two_panes(export, rng):
    export = cropped(export, trim := int(rng.integers(40, 90)), 0, -trim)
    return replace(export, pixels=np.hstack([export.pixels] * 2))


def _ruler(export, rng, font=ImageFont.load_default):
    export = with_ruler(padded(resized(export, rng.uniform(0.8, 1.6)), *rng.integers(0, 80, 4)), rng, font)
    return replace(export, told=False, form=rng.choice(["jpg", "png"]), claimed={"quality": int(rng.integers(70, 96))})


def _linear(export, rng):
    export = padded(as_linear(export), *rng.integers(30, 90, 1), 0, *rng.integers(30, 90, 2))
    return with_banner(export, rng) if rng.random() < 0.5 else padded(export, 0, int(rng.integers(0, 60)), 0, 0)


def _flat_probe_fan(export, rng):
    export = as_linear(export, 40)
    down, across = np.indices(export.pixels.shape)
    inside = np.abs(across - export.face[0]) < rng.uniform(10, 15) / export.mm + down * rng.uniform(0.3, 0.6)
    return padded(replace(export, pixels=export.pixels * inside), 20, 24, 20, 10)


def _reference_pixel(export, rng):
    return replace(export, form="dcm", told=False, claimed={"reference": export.face if rng.random() < 0.5 else (0, 0)})


def _fan_zoom(export, rng):
    export = resized(fan_zoomed(export, rng.uniform(3, 20), rng.uniform(20, 40)), rng.uniform(1, 1.3))
    return _reference_pixel(export, rng) if rng.random() < 0.3 else export


def _box_zoom(export, rng):
    top, half = round(export.face[1] + rng.uniform(3, 20) / export.mm), int(rng.integers(90, 200))
    export = cropped(export, round(export.face[0]) - half, top, round(export.face[0]) + half)
    return padded(replace(export, shows_depth=False), *[int(rng.choice([0, 30]))] * 4)


def _near_gain_off(export, rng):
    gain = np.clip((export.beams()[1] - rng.uniform(2, 8)) / rng.uniform(1, 6), 0, 1)
    return replace(export, pixels=(export.pixels * gain).astype("u1"), shows_depth=False)


def _print_resolution(export, rng):
    mm = 25.4 / rng.choice([72, 96, 150, 300])
    export = replace(resized(export, rng.uniform(1, 1.5)), told=False, shows_depth=False)
    if rng.random() < 0.5:
        return replace(export, form="nrrd", claimed={"mm": mm})
    return replace(export, form="dcm", claimed={"header": {"PixelSpacing": [f"{mm:.6f}"] * 2}})


def _old_region(export, rng):
    margin = int(rng.choice([0, 20]))
    rows, columns = export.pixels.shape
    claimed = {"mm": export.mm, "box": (margin, margin, margin + columns - 1, margin + rows - 1)}
    export = resized(padded(export, *[margin] * 4), rng.choice([rng.uniform(0.6, 0.9), rng.uniform(1.1, 1.6)]))
    return replace(export, form="dcm", told=False, shows_depth=False, claimed=claimed)


def _spacing_against_ruler(export, rng):
    return replace(
        _ruler(export, rng), told=True, shows_depth=False, claimed={"mm": export.mm * rng.choice([0.5, 1.4])}
    )


def _ticks_alone(export, rng):
    return replace(with_ruler(export, rng, numbered=False), told=False, shows_depth=False)


KINDS = {
    kind.__name__[1:]: kind
    for kind in (
        *(_margin, _surround, _grey_background, _grey_margin, _white_background, _edge_line, _grey_bar, _settings_text),
        *(
            _dim_face,
            _upside_down,
            _exif,
            _sixteen_bits,
            _two_panes,
            _ruler,
            _linear,
            _flat_probe_fan,
            _reference_pixel,
        ),
        *(_fan_zoom, _box_zoom, _near_gain_off, _print_resolution, _old_region, _spacing_against_ruler, _ticks_alone),
    )
}
