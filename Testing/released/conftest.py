import shutil
from pathlib import Path

import pytest

from Testing.slicer_harness.fixtures import entry, panel, scene, swallowed

__all__ = ["entry", "panel", "scene", "swallowed"]


@pytest.fixture(autouse=True)
def in_a_copy_of_the_stored_files(tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name(request.module.RELEASE), tmp_path / "stored"))
