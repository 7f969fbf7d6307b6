"""The page of one scan, for the bedside: one HTML file that needs no other."""

from base64 import b64encode

from ..guidance.results import Result
from . import overlay
from .entry import entry_in_words, path_in_words
from .page import TEMPLATES
from .skin_map import SkinMap


def render_report(result: Result, overlay_png: bytes) -> str:
    template, picture = TEMPLATES.get_template("report.html.jinja"), b64encode(overlay_png).decode()
    wording = {"entry_in_words": entry_in_words, "path_in_words": path_in_words, "SkinMap": SkinMap}
    return template.render(result=result, picture=picture, colours=overlay, **wording)
