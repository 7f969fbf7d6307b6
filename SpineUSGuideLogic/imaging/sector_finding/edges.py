"""Where echoes begin, to a fraction of a pixel."""

import numpy as np

FAINT = 4  # grey levels from the background that count as an echo
_STRONG = 48  # above the ringing that JPEG leaves beside a bright edge


def rising_edges(profiles: np.ndarray, ignored_share: float = 0.0) -> np.ndarray:
    """Finds the step along each row of `profiles`, which starts in the background or at the picture's edge.

    Values under `ignored_share` of a row's brightest are taken for ringing, even if they lead up to the step.
    """
    count, length = profiles.shape
    values = np.zeros((count, length + 3), np.float32)
    values[:, 1:-2] = profiles
    rows, places = np.arange(count), np.arange(length + 3)
    peaks = values.max(axis=1, keepdims=True)
    strong = (values >= np.minimum(peaks / 2, _STRONG)).argmax(axis=1)
    # Ringing is cut off from the edge by a dark pixel, and a faint near field is not.
    is_dark = values <= np.maximum(FAINT, ignored_share * peaks)
    start = np.where(is_dark & (places < strong[:, None]), places, 0).max(axis=1) + 1
    start = np.minimum(start, length)
    nearby = values[rows[:, None], start[:, None] + np.arange(-1, 3)]
    half = np.minimum(nearby[:, 1:].max(axis=1) / 2, np.maximum(nearby[:, 1], _STRONG * 2))
    after = (nearby[:, 1:] >= half[:, None]).argmax(axis=1) + 1
    below, above = nearby[rows, after - 1], nearby[rows, after]
    return start + after - 3 + np.clip((half - below) / np.maximum(above - below, 1), 0, 1)


def edges_near(
    pixels: np.ndarray,
    columns: np.ndarray,
    rows: np.ndarray,
    reach: float,
    ignored_share: float = 0.0,
    may_rise: bool = True,
) -> np.ndarray:
    """Goes down each column, and finds where the background ends, within about `reach` of the given row.

    The background may be any level, such as a banner's or white paper's. The row is NaN where nothing begins.
    """
    above, below = int(np.ceil(reach)), int(np.ceil(2 * reach)) + 4
    first = np.rint(rows).astype(int) - above
    places = first[:, None] + np.arange(above + below)
    values = pixels[places.clip(0, len(pixels) - 1), columns[:, None]].astype(np.int16)
    typical = np.sort(np.where(places < 0, 0, values)[:, : above + 1], axis=0)[len(values) // 2]
    if may_rise and np.ptp(typical[:3]) > 2 * FAINT:  # these are echoes already
        higher = edges_near(pixels, columns, rows - above, reach, ignored_share, may_rise=False)
        if np.isfinite(higher).mean() > 0.5 and np.nanmedian(higher - first) < 1:
            return higher
    # A banner or a line may end just above the echoes, with a dark gap between.
    start = int(typical.argmin()) if typical.min() < typical[0] / 4 and typical[-1] > 2 * typical.min() + FAINT else 0
    outside = values[places[:, start] >= 0, start]
    level = int(typical[start])
    noise = int(np.median(np.abs(outside - level))) if len(outside) and level else 0
    contrast = np.where(places < 0, 0, np.abs(values - level) - min(2 * noise, FAINT)).clip(0)[:, start:]
    found = rising_edges(contrast, ignored_share)
    return np.where((contrast.max(axis=1) > FAINT) & (found > 0), first + start + found, np.nan)
