"""The steps of Spine US Study, on the sample study."""

from .desktop import panel_of, picture_of_widget, press, red_view, side_by_side
from .files import save
from .samples import sample_study

_TO_A_LAMINA = 4  # frames


def draw(work):
    study = sample_study(work)
    with panel_of("SpineUSStudy") as panel:
        ui = panel.ui
        ui.scans.currentPath, ui.results.currentPath = str(study / "scans"), str(study / "results")
        press(panel, ui.cohort.list)
        # The work folder's own name would only distract.
        ui.scans.currentPath, ui.results.currentPath = "sample-study/scans", "sample-study/results"
        ui.cohort.listed.setVisible(True)
        save(picture_of_widget(ui.widget), "study-panel")
        ui.scans.currentPath, ui.results.currentPath = str(study / "scans"), str(study / "results")

        ui.review.widget.collapsed, ui.review.reviewer.text = False, "demo"
        press(panel, ui.review.start)
        ui.review.keys["Right"].click()
        save(side_by_side(picture_of_widget(ui.review.widget), red_view()), "review-panel")

        ui.annotate.widget.collapsed, ui.annotate.rater.text = False, "demo"
        press(panel, ui.annotate.start)
        annotator = panel.annotate.view.annotator
        annotator.move(_TO_A_LAMINA - 1 - annotator.position)
        ui.annotate.keys["Right"].click()
        save(side_by_side(picture_of_widget(ui.annotate.widget), red_view()), "annotate-panel")
