"""The one-page report of a scan: one HTML file that needs no other."""

from base64 import b64encode

from ..guidance.results import Result
from . import overlay
from .page import TEMPLATES


def render_report(result: Result, overlay_png: bytes) -> str:
    template = TEMPLATES.get_template("report.html.jinja")
    return template.render(result=result, picture=b64encode(overlay_png).decode(), colours=overlay)
