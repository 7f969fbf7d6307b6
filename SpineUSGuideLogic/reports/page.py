"""A report of tables and figures: one HTML file that needs no other, and each part again as a file for a paper."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from ..io.atomic import read_note, replacing, turn, write_note
from ..io.identity import fingerprint
from ..io.tables import as_csv
from ..version import VERSION
from .folders import numbered

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEMPLATES = Environment(loader=PackageLoader(__package__, "templates"), autoescape=True, undefined=StrictUndefined)
TEMPLATES.filters["figure"] = lambda value, digits=1: "\N{EN DASH}" if value is None else f"{value:z.{digits}f}"


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=130, layout="constrained")


@dataclass
class Page:
    """No file changes before `write`, so a report that is killed or made twice at once is never a mix of two."""

    folder: Path
    title: str
    parts: list[tuple[str, Any]] = field(default_factory=list)
    files: dict[str, bytes | None] = field(default_factory=dict)  # None: an earlier report's file of that name goes

    def heading(self, text: str) -> None:
        self.parts.append(("heading", text))

    def text(self, text: str) -> None:
        self.parts.append(("text", text))

    def note(self, text: str) -> None:
        self.parts.append(("note", text))

    def warning(self, text: str) -> None:
        self.parts.append(("warning", text))

    def grid(self, header: Sequence[str], lines: Sequence[Sequence[object]], words: int = 1) -> None:
        """A table on the page alone. The columns after the first `words` hold numbers."""
        self.parts.append(("grid", ([header, *lines], words)))

    def table(self, name: str, rows: Sequence[Mapping[str, object]], heading: str = "") -> None:
        """As `name`.csv, and on the page if it has a `heading`. Without rows, an earlier report's of that name goes."""
        if not rows:
            self.files[f"{name}.csv"] = None
            return
        columns = list(dict.fromkeys(column for row in rows for column in row))
        rounded = [{key: round(one, 4) if isinstance(one, float) else one for key, one in row.items()} for row in rows]
        self.files[f"{name}.csv"] = as_csv(columns, rounded)
        if heading:
            self.heading(heading)
            self.grid([column.replace("_", " ") for column in columns], [list(row.values()) for row in rounded])

    def figure(self, name: str, figure: "Figure | None", for_print: bool = False, heading: str = "") -> None:
        """As `name`.pdf and .png too, and `for_print` as .tif. With None, an earlier report's of that name goes."""
        from matplotlib import rc_context

        formats: dict[str, dict[str, Any]] = {"pdf": {}, "png": {"dpi": 300}}
        if for_print:
            formats["tif"] = {"dpi": 600, "pil_kwargs": {"compression": "tiff_lzw"}}
        for extension, options in formats.items():
            if not figure:
                self.files[f"{name}.{extension}"] = None
                continue
            with rc_context({"pdf.fonttype": 42}):  # journals refuse Type 3 fonts
                figure.savefig(content := io.BytesIO(), format=extension, **options)
            self.files[f"{name}.{extension}"] = content.getvalue()
        if figure:
            self.heading(heading)
            self.picture(self.folder / f"{name}.png", round((120 if for_print else 100) * figure.get_figwidth()))

    def picture(self, path: Path, width: int | None = None) -> None:
        """A PNG file of this report's, or one that is there already."""
        content = self.files.get(path.name) or path.read_bytes()
        self.parts.append(("figure", (path.stem, b64encode(content).decode(), width)))

    def folded(self, title: str, lines: Sequence[str]) -> None:
        """A list that opens with a click."""
        if lines:
            self.parts.append(("folded", (title, lines)))

    def gallery(self, pictures: Sequence[tuple[Image.Image, str]], columns: int = 3) -> None:
        self.parts.append(("gallery", (columns, [(as_jpeg(picture), caption) for picture, caption in pictures])))

    def write(self, name: str) -> Path:
        html = TEMPLATES.get_template("page.html.jinja").render(page=self, version=VERSION)
        self.files[name] = html.encode(errors="replace")
        with turn(self.folder, "report"):
            if self._is_ours(name):  # so that a page, if there is one, belongs to the files beside it
                (self.folder / name).unlink()
            for part, content in self.files.items():
                if content is not None:
                    self._put(part, content)
                elif self._is_ours(part):
                    (self.folder / part).unlink()
        return self.folder / name

    def _put(self, name: str, content: bytes) -> None:
        """A file of that name that the user made or edited is set aside."""
        with replacing(path := self.folder / name) as temporary:
            temporary.write_bytes(content)
            if path.exists() and not self._is_ours(name) and fingerprint(path) != fingerprint(temporary):
                names = numbered(f"{path.stem}-earlier{path.suffix}")
                path.rename(next(other for other in map(path.with_name, names) if not other.exists()))
            path.unlink(missing_ok=True)  # before its note changes, or after a kill it would pass for the user's
            write_note(self.folder, name, fingerprint(temporary))

    def _is_ours(self, name: str) -> bool:
        return (self.folder / name).exists() and fingerprint(self.folder / name) == read_note(self.folder, name)


def as_jpeg(picture: Image.Image) -> str:
    content = io.BytesIO()
    picture.convert("RGB").save(content, "JPEG", quality=85)
    return b64encode(content.getvalue()).decode()
