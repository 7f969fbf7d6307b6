"""A stream of 3D volumes: the newest goes to the volume analysis, whose results replace any uncorrected ones."""

import slicer

from ...guidance.guide import Guide
from ..jobs import Job, analysis_job
from ..options import Options
from ..results.analysis import Analysis
from ..study_record import StudyRecord
from .feeds import ReceivedImage, remove


class VolumeStream:
    def __init__(self, guide: Guide) -> None:
        self._guide = guide
        self.job: Job[None] | None = None  # of the volume that is being analysed
        self.analysis: Analysis | None = None

    def begin(self, image: ReceivedImage, study: StudyRecord | None) -> None:
        self.job = self._analyse(image, study)

    def close(self) -> None:
        if self.job:
            self.job.close()

    def _analyse(self, image: ReceivedImage, study: StudyRecord | None) -> Job[None]:
        """On a copy, which the next volume cannot overwrite."""
        class_name = "vtkMRMLVectorVolumeNode" if image.voxels.ndim > 3 else "vtkMRMLScalarVolumeNode"
        unwanted = slicer.util.addVolumeFromArray(image.voxels, image.ijk_to_world, "Analysed volume", class_name)
        try:
            earlier, self.analysis = self.analysis, (yield from analysis_job(unwanted, Options(), self._guide, study))
            unwanted = None
            if earlier and not (earlier["corrections"] or earlier["by_hand"]):
                unwanted = earlier.volume
                earlier.remove()
        finally:
            self.job = None
            remove(unwanted)
