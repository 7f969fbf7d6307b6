"""What the extension installs, what it needs, and its entry in the Extensions Index."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[2]
IN_DESKTOP_SLICER = {"numpy", "scipy", "SimpleITK", "PIL", "pydicom", "slicer", "vtk"}
MODULES = ("SpineUSGuide", "SpineUSLive", "SpineUSNerve", "SpineUSStudy")


def files_under(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in found if not any(part.startswith((".", "__pycache__")) for part in path.parts)}


def setting(name):
    return re.search(rf'set\({name} "([^"$]+)"\)', (ROOT / "CMakeLists.txt").read_text())[1]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    copy = tmp_path_factory.mktemp("a source")
    shutil.copy(ROOT / "CMakeLists.txt", copy)
    for folder in ("SpineUSGuide", "SpineUSGuideLogic", "Resources"):
        shutil.copytree(ROOT / folder, copy / folder)
    return copy


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    build, prefix = tmp_path_factory.mktemp("build"), tmp_path_factory.mktemp("prefix")
    stub = Path(__file__).parent / "slicer_stub"
    subprocess.run(["cmake", "-S", source, "-B", build, f"-DSlicer_DIR={stub}", "-DBUILD_TESTING=ON"], check=True)
    (source / "SpineUSGuideLogic" / "models" / "added-after-configuring.safetensors").touch()
    subprocess.run(["cmake", "--build", build], check=True)
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True)
    assert not list(prefix.rglob("__pycache__")) + list(prefix.rglob(".*"))  # later runs add the first kind
    return prefix / "qt-scripted-modules"


def test_every_file_is_installed_and_nothing_else(source, installed):
    package = {"SpineUSGuideLogic" / path for path in files_under(source / "SpineUSGuideLogic")}
    module = files_under(source / "SpineUSGuide") - {Path("CMakeLists.txt")}
    device_sets = {"Resources/PLUS" / path for path in files_under(source / "Resources/PLUS")}
    assert files_under(installed) == package | module | device_sets
    assert {path.stem for path in installed.glob("*.py")} == set(MODULES)  # Slicer loads each one


@pytest.fixture(scope="module")
def as_slicer(tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.copytree(ROOT / "Testing" / "slicer_harness", elsewhere / "slicer_harness")
    script = shutil.copy(Path(__file__).with_name("as_slicer.py"), elsewhere)
    environment = os.environ | {"PYTHONPATH": "", "SPINEUSGUIDE_MODELS": str(elsewhere / "models")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(*words):
        done = subprocess.run(
            [sys.executable, script, *words], cwd=elsewhere, env=environment, capture_output=True, text=True
        )
        assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.mark.parametrize("layout", ["installed", "checkout"])
def test_the_panels_find_their_package_and_open_without_heavy_imports(source, installed, as_slicer, layout):
    folder, home = (installed, installed) if layout == "installed" else (source / "SpineUSGuide", source)
    outcome = as_slicer(folder, "open", *MODULES)
    assert Path(outcome["package"]).parents[1] == home.resolve()
    assert set(outcome["imported"]) - sys.stdlib_module_names <= {*MODULES, "SpineUSGuideLib", "SpineUSGuideLogic"}


@pytest.mark.parametrize("module", ["SpineUSGuide", "SpineUSNerve", "SpineUSStudy"])
def test_the_self_test_passes_from_the_install_tree(installed, as_slicer, module):
    """Between them they need the weights, the requirement files, the templates and a child process."""
    assert Path(as_slicer(installed, "test", module)["package"]).parents[1] == installed.resolve()


def test_each_module_has_an_icon_of_its_own():
    icons = ROOT / "SpineUSGuide" / "Resources" / "Icons"
    assert len({(icons / f"{module}.png").read_bytes() for module in MODULES}) == len(MODULES)


@pytest.mark.parametrize(
    ("modules", "files"),
    [
        (["scene.live.start", "scene.nerves.jobs"], ["requirements.txt"]),
        (
            [
                f"cli.commands.{name}"
                for name in ("labels", "train", "evaluate", "cohort", "agreement", "share", "simulate")
            ],
            ["requirements.txt", "study-requirements.txt"],
        ),
    ],
)
def test_slicer_has_or_installs_all_that_a_module_imports(modules, files):
    graph = grimp.build_graph("SpineUSGuideLogic", include_external_packages=True, cache_dir=None)
    needed = {
        name.partition(".")[0] for each in modules for name in graph.find_upstream_modules(f"SpineUSGuideLogic.{each}")
    }
    requirements = "".join((ROOT / "SpineUSGuide" / "Resources" / name).read_text() for name in files)
    offered = {"torch", *re.findall(r"^\w+", requirements, re.MULTILINE)} - IN_DESKTOP_SLICER
    # Slicer loads neither video nor workbooks, and these two are imported only for such a file.
    late = {"av", "openpyxl"} - offered
    assert needed - sys.stdlib_module_names - IN_DESKTOP_SLICER - late - {"SpineUSGuideLogic"} == offered


def test_the_index_entry_agrees_with_the_build():
    entry = json.loads((ROOT / "SpineUSGuide.json").read_text())
    assert entry["build_dependencies"] == setting("EXTENSION_DEPENDS").split()
    assert entry["scm_url"] == setting("EXTENSION_HOMEPAGE") + ".git"
    assert entry["scm_url"].rpartition("/")[2].startswith("Slicer")  # the Index insists
    for picture in ("EXTENSION_ICONURL", "EXTENSION_SCREENSHOTURLS"):
        assert (ROOT / setting(picture).partition(f"/{entry['scm_revision']}/")[2]).read_bytes()[1:4] == b"PNG"
