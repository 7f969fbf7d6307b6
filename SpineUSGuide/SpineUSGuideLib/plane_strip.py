"""A slider through a scan's planes or frames, on a strip that is coloured by their views."""

from itertools import groupby

import qt

from SpineUSGuideLogic.names import VIEW_COLOURS
from SpineUSGuideLogic.scene.results.analysis import Analysis
from SpineUSGuideLogic.scene.results.display import scrolled_slice, show_plane

from .widgets import column, once, plain_label

_HANDLE = "QSlider::handle:horizontal { width: 6px; margin: -4px 0; border: 2px solid black; background: white }"


class PlaneStrip:
    def __init__(self) -> None:
        self.slider, self.name, self.key = qt.QSlider(qt.Qt.Horizontal), plain_label(), plain_label()
        self.slider.setMinimumHeight(28)
        self.slider.setToolTip("Drag it, or use the arrow keys. The red view follows.")
        self.key.setTextFormat(qt.Qt.RichText)
        self.widget = column(self.name, self.slider, self.key)
        self._analysis: Analysis | None = None
        self._views: list[str] = []
        self.slider.connect("valueChanged(int)", self._on_slid)
        self._scrolled = once(self._follow_scroll)  # Slicer lets nothing move a view while it tells of a move

    def update(self, analysis: Analysis) -> None:
        from SpineUSGuideLogic.scene.results.captions import plane_in_words

        self._analysis, views = analysis, [plane["view"] for plane in analysis.planes]
        self.widget.setVisible(len(views) > 1)
        self.slider.blockSignals(True)
        if views != self._views:
            self._colour(views)
        if analysis["plane"] is not None:
            self.slider.setValue(analysis["plane"])
        self.slider.blockSignals(False)
        if analysis["plane"] is None:
            self._scrolled.start(0)
        self.name.setText(plane_in_words(analysis, analysis["plane"]))

    def _colour(self, views: list[str]) -> None:
        self._views, stops, start, last = views, [], 0, max(len(views) - 1, 1)
        for view, run in groupby(views):
            end = start + len(list(run))
            edges = max(start - 0.49, 0) / last, min(end - 0.51, last) / last
            stops += [f"stop: {edge:.5f} {VIEW_COLOURS[view]}" for edge in edges]
            start = end
        gradient = f"qlineargradient({', '.join(['x1: 0, y1: 0, x2: 1, y2: 0', *stops])})"
        self.slider.setStyleSheet(f"QSlider::groove:horizontal {{ height: 18px; background: {gradient} }} {_HANDLE}")
        self.slider.setRange(0, last)
        names = {view: view.replace("_", "&nbsp;") for view in views}
        self.key.setText(" ".join(f'<font color="{VIEW_COLOURS[at]}">█</font>&nbsp;{names[at]}&nbsp;' for at in names))

    def _follow_scroll(self) -> None:
        if self._analysis and self._analysis["plane"] is None and (index := scrolled_slice(self._analysis)) is not None:
            self._on_slid(index)

    def _on_slid(self, index: int) -> None:
        if self._analysis:
            show_plane(self._analysis, index)
            self.update(self._analysis)
