import pytest

from SpineUSGuideLogic.study.cohort.workers import Workers


@pytest.fixture
def without_workers(monkeypatch):
    """A cohort in this process. Each worker takes seconds to start, and test_cohort.py tests them."""
    monkeypatch.setattr(Workers, "map", lambda self, work, tasks, crashed: map(work, tasks))
