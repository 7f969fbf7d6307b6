"""The bedside card as a PDF, on a page that fits both A4 and Letter paper."""

import re

from markdown_it import MarkdownIt
from PIL import Image

from .browser import show
from .files import IMAGES, ROOT

_STYLE = """<meta charset="utf-8"><title>SpineUSGuide: bedside card</title><style>
@page { size: 210mm 279mm; margin: 15mm }
body { font: 11.5pt/1.3 "Liberation Sans", sans-serif; margin: 0 }
h1 { margin: 0 }
table { border-collapse: collapse; width: 99% }
img { width: 85% }
th, td { border: 1px solid; padding: 1.8mm 2.5mm; text-align: left }
</style>"""


def draw(work):
    page, card = work / "bedside.html", ROOT / "Docs/bedside.pdf"
    text = (ROOT / "Docs/bedside.md").read_text("utf-8").replace("images/points.webp", "points.jpg")
    Image.open(IMAGES / "points.webp").save(work / "points.jpg")  # a PDF keeps only a JPEG small
    page.write_text(_STYLE + MarkdownIt().enable("table").render(text), "utf-8")
    show(page, "--no-pdf-header-footer", f"--print-to-pdf={card}")
    if (pages := len(re.findall(rb"/Type /Page\b", card.read_bytes()))) != 1:
        raise SystemExit(f"The bedside card takes {pages} pages.")
