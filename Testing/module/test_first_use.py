"""What Apply does when packages are missing, or when something unforeseen goes wrong."""

import sys
from subprocess import CalledProcessError
from types import SimpleNamespace

import pytest
import slicer

from Testing.slicer_harness.examples import add_volume


@pytest.fixture
def dependencies(panel):
    add_volume()
    return sys.modules["SpineUSGuideLib.dependencies"]


def status_at_the_end(panel):
    while panel.runner.running:
        slicer.app.processEvents()
    return panel.ui.status.text


def test_without_torch_the_pytorch_extension_is_named(panel, dependencies, monkeypatch):
    monkeypatch.setattr(dependencies, "TORCH_VERSIONS", ">=999")
    panel.ui.apply.click()
    assert status_at_the_end(panel).startswith("Install the PyTorch extension")


def test_torch_is_installed_only_after_asking(panel, dependencies, monkeypatch):
    requests = []

    class DecliningLogic:
        def installTorch(self, askConfirmation=False, forceComputationBackend=None, torchVersionRequirement=None):
            requests.append((askConfirmation, torchVersionRequirement))

    monkeypatch.setitem(sys.modules, "PyTorchUtils", SimpleNamespace(PyTorchUtilsLogic=DecliningLogic))
    monkeypatch.setattr(dependencies, "TORCH_VERSIONS", ">=999")
    panel.ui.apply.click()
    assert status_at_the_end(panel) == "PyTorch is needed, and was not installed."
    assert requests == [(True, ">=999")]


def test_declining_a_package_stops_the_run_with_one_line(panel, dependencies, monkeypatch, tmp_path):
    (tmp_path / "requirements.txt").write_text("safetensors>=999\n")
    monkeypatch.setattr(dependencies, "REQUIREMENTS", tmp_path / "requirements.txt")
    panel.ui.sample.click()
    assert "were not installed" in status_at_the_end(panel)
    assert panel.ui.apply.enabled


def test_under_ctest_the_missing_packages_are_installed(dependencies, monkeypatch, tmp_path):
    (requirements := tmp_path / "requirements.txt").write_text("safetensors>=999\nfilelock\n")
    installed = []
    monkeypatch.setattr(slicer.app, "testingEnabled", lambda: True)
    monkeypatch.setattr(slicer.packaging, "pip_install", lambda missing, constraints: installed.extend(missing))
    dependencies.ensure_dependencies(requirements)
    assert installed == ["safetensors>=999"]


def test_after_numpy_is_replaced_every_job_asks_for_a_restart(panel, dependencies, monkeypatch):
    monkeypatch.setattr(dependencies, "metadata", SimpleNamespace(version=lambda name: "1.26.0"))
    for button in (panel.ui.apply, panel.ui.sample):
        button.click()
        assert "Restart Slicer" in status_at_the_end(panel)


def test_a_failed_installation_stops_the_run_with_one_line(panel, dependencies, monkeypatch):
    def offline(requirements, **options):
        raise CalledProcessError(1, "pip install")

    monkeypatch.setattr(slicer.packaging, "pip_ensure", offline)
    panel.ui.apply.click()
    assert status_at_the_end(panel).startswith("The installation failed")


def test_an_unforeseen_error_is_shown_and_logged_with_its_traceback(panel, swallowed):
    panel.runner.start(((1 / step, "Dividing") for step in (1, 0)), print)
    assert status_at_the_end(panel) == "Failed: ZeroDivisionError: division by zero"
    assert "Traceback" in swallowed.pop()
