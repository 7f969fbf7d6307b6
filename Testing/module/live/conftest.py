import pytest
import slicer

from SpineUSGuideLogic.scene.live.feeds import CONNECTOR_CLASS
from Testing.module.live.rigs import PlusRig, Rig
from Testing.slicer_harness.connector import Connector
from Testing.slicer_harness.desktop import load_module
from Testing.slicer_harness.fixtures import opened


@pytest.fixture
def rig(scene, guide, sweeps):
    rig = Rig(guide, sweeps("transverse"))
    yield rig
    rig.session.stop(keep=False)


@pytest.fixture
def live_panel(entry):
    with opened(load_module(name="SpineUSLive")) as widget:
        yield widget.panel


@pytest.fixture
def plus(scene, guide, sweeps, monkeypatch):
    monkeypatch.setattr(slicer, CONNECTOR_CLASS, Connector, raising=False)
    rig = PlusRig(guide, sweeps("transverse"))
    yield rig
    rig.session.stop(keep=False)
    rig.server.close()
