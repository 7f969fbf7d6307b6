import pytest
from hypothesis import given
from hypothesis import strategies as st

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.study.agreement.scans import read_scans, scans_by_id
from SpineUSGuideLogic.study.cohort.naming import Naming, understand
from SpineUSGuideLogic.study.cohort.roster import correct, read_roster


def said(*files):
    return [(naming.subject, naming.level, naming.view) for naming in understand(files)]


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("P01_L3-4.jpg", ("P01", "L3-L4", None)),
        ("P01/L3-4 TM.dcm", ("P01", "L3-L4", "transverse")),
        ("P01L34PSO.png", ("P01", "L3-L4", "paramedian")),
        ("Site 2/2024-03-01/p07 l4_5 pso (2).JPEG", ("p07", "L4-L5", "paramedian")),
        ("L5S1/Patient 12/IMG_0001.jpg", ("Patient 12", "L5-S1", None)),
        ("transverse/017 L2\N{EN DASH}L3 - Copy.png", ("017", "L2-L3", "transverse")),
        ("March 2024/scans from Anna/041_T12-L1.jpg", ("041", "T12-L1", None)),
        ("017/1.dcm", ("017", None, None)),
        ("AB12/midline sagittal.png", ("AB12", None, "paramedian")),
        ("Tina/IM0001", ("Tina", None, None)),
        ("001.nrrd", ("001", None, None)),
        ("P03_L3_2.jpg", ("P03", None, None)),
        ("IM1.png", ("IM1", None, None)),
        ("epi19_l34_sitting.png", ("epi19", "L3-L4", None)),
        ("EPI 26 (repeat) L3-L4.png", ("EPI 26", "L3-L4", None)),
        ("Labour ward/2026-03-01/EPI-001 L3-4 PSO.png", ("EPI-001", "L3-L4", "paramedian")),
        ("2026/03/01/S01-003 difficult back.png", ("S01-003", None, None)),
        ("Logiq E9/EPI07/sweep 2.mp4", ("EPI07", None, None)),
        ("2026/041/20260301_103215.png", ("041", None, None)),
    ],
)
def test_a_name_gives_subject_level_and_view(file, expected):
    assert said(file) == [expected]


def test_one_name_explains_another():
    assert [naming.subject for naming in understand(["L3-4.png", "."], "P07")] == ["P07", "P07"]
    assert said("L01_L3-4.png", "L34_L4-5.png") == [("L01", "L3-L4", None), ("L34", "L4-L5", None)]
    assert [subject for subject, *_ in said("anna/001.png", "bea/001.png")] == ["anna", "bea"]


@given(st.lists(st.text("PLTM0134-_ (é/", min_size=1).map(lambda text: f"a{text}b.png"), min_size=1, max_size=3))
def test_any_name_gives_a_subject_or_a_doubt(files):
    assert all(naming.subject or "subject" in naming.doubts for naming in understand(files))


def test_corrections_outrank_labels_and_names_and_follow_a_moved_folder(tmp_path):
    source, out = tmp_path / "scans", tmp_path / "out"
    for name in ("P01/P02_L3-4.png", "L2-3/P03_L3-4.png", "007.png", "x.png"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).touch()
    (source / "labels.csv").write_text("file,subject,level,view\nx.png,P09,L4/5,PSO\n")
    entries = {entry.file: entry for entry in read_roster(source, out)}
    assert "P01 and P02" in entries["P01/P02_L3-4.png"].left_out
    assert "L2-L3 and L3-L4" in entries["L2-3/P03_L3-4.png"].left_out
    assert entries["x.png"].naming == Naming("P09", "L4-L5", "paramedian")
    with pytest.raises(InputError, match="not an interspace"):
        correct(source, out, "x.png", "level", "L3")
    for change in (("P01/P02_L3-4.png", "subject", "P02"), ("x.png", "level", ""), ("L2-3/P03_L3-4.png", "use", "no")):
        correct(source, out, *change)
    table = out / "scans.csv"
    table.write_text(table.read_text().replace("007.png,007", "007.png,7"))  # as Excel saves it
    entries = read_roster(source.rename(tmp_path / "moved"), out)
    assert {entry.file: (entry.naming.subject, entry.naming.level, entry.left_out) for entry in entries} == {
        "007.png": ("007", None, None),
        "x.png": ("P09", None, None),
        "L2-3/P03_L3-4.png": ("P03", None, "left out in scans.csv"),
        "P01/P02_L3-4.png": ("P02", "L3-L4", None),
    }


def test_a_group_or_a_scanners_own_patient_number_is_not_a_participant():
    assert [subject for subject, *_ in said("Group 1/017.jpg", "Room 2/018_L3-4.jpg")] == ["017", "018"]
    namings = understand(["017/DICOM/PAT0001/IM1", "018/DICOM/PAT0001/IM1", "2024/P05/01/IM1", "2025/P05/02/IM1"])
    assert [naming.subject for naming in namings] == [None, None, "P05", "P05"]
    assert "017 and 018" in namings[0].doubts["subject"]


def test_namesakes_of_two_sites_are_two_people_and_other_namesakes_are_unclear():
    files = "Site A/P01.png", "Site B/P01.png", "01-P02.png", "02-P02.png", "before/P03.png", "after/P03.png"
    assert [subject for subject, *_ in said(*files)] == ["Site A P01", "Site B P01", "01-P02", "02-P02", "P03", "P03"]
    namings = understand(["Leeds/EPI01.png", "York/EPI01.png", "York/EPI02/EPI03.png", "York/Anna.png"])
    assert [naming.subject for naming in namings] == [None, None, None, "York"]
    assert (namings[0].guess, namings[3].remark) == ("Leeds EPI01", "its names hold no id")


def test_two_sites_that_are_run_in_turn_are_not_one(tmp_path):
    for site in "AB":
        (source := tmp_path / f"Site {site}").mkdir()
        (source / f"P01 by {site * 3}.png").write_text(site)
        (entry,) = read_roster(source, tmp_path / "out")
    assert "Site A has a P01 too" in entry.left_out


def test_the_tables_ids_name_the_scans_and_what_it_lacks_is_marked_before_the_run(tmp_path, capsys):
    scans, table = tmp_path / "scans", tmp_path / "needle.csv"
    for name in ("Voluson E10/epi 7_2.png", "Site B/P01.png", "EP08.png", "EPI007b.png"):
        (scans / name).parent.mkdir(parents=True, exist_ok=True)
        (scans / name).write_text(name)
    table.write_text("Study No.,Age\nEPI-007,31\nEPI-008,29\nB-P01,40\n")
    assert main(["cohort", str(scans), f"--out={tmp_path / 'out'}", "--list", f"--table={table}"]) == 0
    assert "EP08.png, taken for EP08: the table has no such id, but it has EPI-008" in capsys.readouterr().err
    namings = [entry.naming for entry in read_roster(scans, tmp_path / "out")]
    assert [(one.subject, bool(one.remark)) for one in namings] == [
        ("EP08", True),
        ("EPI007b", True),
        ("B-P01", False),
        ("EPI-007", False),
    ]


def test_a_correction_does_not_pass_to_another_scan_of_the_same_name(tmp_path):
    first, second, out = tmp_path / "stick 1", tmp_path / "stick 2", tmp_path / "out"
    for folder in (first, second):
        folder.mkdir()
        (folder / "IMG_0001.png").write_text(folder.name)
    read_roster(first, out)
    correct(first, out, "IMG_0001.png", "subject", "P07")
    elsewhere = first.rename(tmp_path / "elsewhere")
    assert [read_roster(folder, out)[0].naming.subject for folder in (second, elsewhere)] == [None, "P07"]


def test_a_scan_marked_in_other_words_than_no_is_not_silently_used(tmp_path):
    (source := tmp_path / "scans").mkdir()
    (source / "P01.png").touch()
    read_roster(source, out := tmp_path / "out")
    (out / "scans.csv").write_text(edited := (out / "scans.csv").read_text().replace(",yes,", ",exclude,"))
    with pytest.raises(InputError, match="use is 'exclude', not yes or no"):
        read_roster(source, out)
    assert (out / "scans.csv").read_text() == edited


def test_a_cameras_count_or_a_days_is_not_paired_with_the_participant_of_that_number(tmp_path):
    for subject, expected in (("IMG_0002", []), ("Day 2", []), ("EPI02", ["2"])):
        (tmp_path / "summary.csv").write_text(f"id,subject,named_by,depth_mm\nIMG_0002,{subject},name,40\n")
        assert list(scans_by_id(read_scans(tmp_path / "summary.csv"), {"1", "2"}, None)) == expected
