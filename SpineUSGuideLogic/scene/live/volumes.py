"""A stream of 3D volumes: the newest goes to the volume analysis, whose results replace the last ones."""

import slicer

from ...guidance.guide import Guide
from ..jobs import Job, analysis_job
from ..options import Options
from ..results.analysis import Analysis
from ..results.display import hide_all
from ..study_record import StudyRecord
from .feeds import remove
from .source import ReceivedImage


class VolumeStream:
    def __init__(self, guide: Guide) -> None:
        self._guide = guide
        self._job: Job[Analysis] | None = None
        self._node: slicer.vtkMRMLVolumeNode | None = None
        self.analysis: Analysis | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None

    def begin(self, image: ReceivedImage, study: StudyRecord | None) -> None:
        """On a copy, which the next volume cannot overwrite."""
        class_name = "vtkMRMLVectorVolumeNode" if image.voxels.ndim > 3 else "vtkMRMLScalarVolumeNode"
        self._node = slicer.util.addVolumeFromArray(image.voxels, image.ijk_to_world, "Analysed volume", class_name)
        self._job = analysis_job(self._node, Options(), self._guide, study)

    def step(self) -> bool:
        """Whether that finished an analysis."""
        assert self._job is not None
        job, self._job = self._job, None
        try:
            next(job)
        except StopIteration as end:
            earlier, self.analysis = self.analysis, end.value
            if earlier:
                volume = earlier.volume
                earlier.remove()
                remove(volume)
            return True
        except BaseException:
            remove(self._node)
            raise
        self._job = job
        return False

    def blank(self) -> None:
        if self.analysis:
            hide_all()

    def close(self) -> None:
        if self._job:
            self._job = None
            remove(self._node)
