import pytest

from Testing.study.agreement.tables import SUMMARY


def test_repeated_scans_count_once(agree):
    summary = "id,subfolder,depth_mm\nIM1,a,40\nIM2,a,44\nb1,,50\nb2,,54\nc,,60\nc,,\n"
    figures = agree(summary, "id,subject,needle_depth_mm\na,,40\nb1,b,50\nb2,b,50\nc,,58\nd,,45\n")
    assert (figures["n"], figures["bias_mm"], figures["sd_mm"]) == (3, 2, 0)
    assert figures["scans_without_answer"]["count"] == 1
    assert [each["id"] for each in figures["unmatched"]] == ["d"]


def test_it_joins_on_the_level_and_the_view(agree, tmp_path):
    (tmp_path / "interspaces.csv").write_text("input,id,rank,view,level,depth_mm\nx,a,2,lamina,L3-L4,45\n")
    summary = "input,id,view,level,depth_mm\nx,a,lamina,L4-L5,50\ny,a,interspace,L3-L4,70\n"
    summary += "z,b,lamina,L5-S1,60\nw,c,lamina,,41\n"
    figures = agree(summary, "id,level punctured,view,needle_depth_mm\na,l3/4,PSO,44\nb,L3-4,,60\nc,L2-3,,40\n")
    assert (figures["n"], figures["bias_mm"], figures["level_unconfirmed"]) == (2, 1, 1)
    assert figures["no_answer_reasons"] == {"other level": 1}
    assert [each["line"] for each in figures["unmatched"]] == [3]


def test_a_subject_is_one_however_its_cell_is_filled(agree):
    summary = "id,level,depth_mm\na,L3-L4,40\na,L4-L5,41\nb,,42\nc,,43\nd,,44\n"
    reference = "id,patient,level,needle_depth_mm\na,007,L3-4,40\na,,L4-5,40\nb,7,,40\nc,n/a,,40\nd,n/a,,40\n"
    assert agree(summary, reference)["subjects"] == 3


def test_the_scanned_level_never_stands_in_for_the_punctured_one(agree):
    summary = "id,level,depth_mm\na,L3-L4,40\nb,L3-L4,50\n"
    assert agree(summary, "id,level,level_punctured,needle_depth_mm\na,L4-5,,40\nb,L4-5,L3-4,50\n")["n"] == 2


def test_a_repeated_row_or_a_failed_attempt_costs_no_subject(agree):
    reference = "id,level,needle_depth_mm\n001,L3-4,44\n001,L3-4,44\n002,L2-3,\n002,L3-4,50\n"
    assert agree(SUMMARY, reference)["n"] == 2


def test_a_failed_scan_stays_in_the_denominator_whatever_view_it_was_taken_for(agree):
    summary = "id,view,depth_mm,reason\na,lamina,40,\nb,off_centre,,wrong_view\n"
    figures = agree(summary, "id,view,needle_depth_mm\na,PSO,40\nb,PSO,50\n")
    assert (figures["subjects"], figures["no_answer_reasons"]) == (2, {"wrong_view": 1})


def test_a_numbered_file_is_not_taken_for_a_subject(agree):
    reference = "id,needle_depth_mm\n1,40\n2,50\n"
    figures = agree("id,subfolder,depth_mm\n1,1,41\n1,17,90\n", reference)
    assert (figures["bias_mm"], figures["unmatched"][-1]["line"]) == (1, 3)
    figures = agree("id,subfolder,depth_mm\n2,1,41\n1,2,51\n", reference, "--join-on", "subfolder")
    assert (figures["n"], figures["bias_mm"]) == (2, 1)


def test_an_accent_matches_however_the_file_system_stores_it(agree):
    assert agree("id,depth_mm\ne\N{COMBINING ACUTE ACCENT}1,41\n", "id,needle_depth_mm\né1,44\n")["n"] == 1


@pytest.mark.parametrize(
    "summary",
    [
        "id,depth_mm\nP01_L3-4,45\nP01_L2-3,38\nP02_L2-3,50\n",
        "input,id,subfolder,depth_mm\nP01/L3-4 TM.dcm,L3-4 TM,P01,45\nP01/L23,L23,P01,38\nP02/L2-3,L2-3,P02,50\n",
        "input,id,depth_mm\nL3-4 (0a1b),1,45\nP02_L2-3 (2c3d),1,38\nL2-3 (4e5f),2,50\n",
        "id,subject,named_level,named_by,depth_mm\nP02,P01,L3-L4,user,45\nb,P01,L2-L3,name,38\nc,P02,L2-L3,name,\n",
    ],
)
def test_a_scan_of_another_level_is_not_paired_with_the_puncture(agree, summary):
    figures = agree(summary, "Study No.,LOR depth (cm),Interspace\n1,4.5,L3/4\n2,5,L3/4\n")
    assert (figures["subjects"], figures["bias_mm"], figures["level_unconfirmed"]) == (1, 0, 0)
    assert [row["why"] for row in figures["unmatched"]] == [
        "the level punctured is L3-L4, and its scans are of L2-L3",
        *["it shows L2-L3, and the level punctured is L3-L4"] * 2,
    ]


@pytest.mark.parametrize(
    ("scans", "header", "level"),
    [
        ("P1_L2-3,38\nP1_L4-5,52\n", "note", ""),
        ("P1_L2-3,38\nP1_L4-5,52\n", "level", ""),
        ("P1_L2-3,38\nP1 IMG_7,52\n", "level", "L3-4"),
        ("P1,38\nP2_L2-3,44\n", "level", "L3-4"),
    ],
)
def test_a_scan_that_may_be_of_another_level_is_not_paired(agree, scans, header, level):
    reference = f"id,needle_depth_mm,{header}\nP1,45,{level}\nP2,50,L3-4\n"
    figures = agree(f"id,depth_mm\n{scans}P2_L3-4,50\n", reference)
    assert (figures["subjects"], figures["bias_mm"], figures["unmatched"][0]["id"]) == (1, 0, "P1")


def test_a_sweep_over_several_levels_needs_the_punctured_one_but_its_count_is_judged(agree, tmp_path):
    (tmp_path / "interspaces.csv").write_text("id,rank,level,depth_mm\na,2,L3-L4,45\n")
    summary, header = "id,kind,level,last_level,depth_mm\na,clip,L5-S1,L3-L4,58\n", "id,needle_depth_mm,Level on MRI\n"
    assert "for a (line 2), the level punctured is not given" in agree(summary, f"{header}a,45,L3-4\n")
    figures = agree(f"{summary}b,still,,,50\n", f"{header}a,45,L3-4\nb,50,\n")
    assert (figures["n"], figures["bias_mm"], figures["counted_level"]["exact"]["count"]) == (1, 0, 1)


def test_a_number_does_not_stand_for_an_id_where_two_letters_are_in_use(agree):
    assert "no scan matches" in agree("id,depth_mm\nP01,45\nC01,38\n", "id,needle_depth_mm\n1,45\n")


def test_a_picture_counts_once_and_is_named_if_two_subjects_have_it(agree):
    summary = "id,checksum,depth_mm\nP1,pxa,40\nP1 - Copy,pxa,40\nP2,pxb,50\nP3,pxb,50\n"
    figures = agree(summary, "id,needle_depth_mm\nP1,40\nP2,50\nP3,60\n")
    assert (figures["subjects"], figures["scans_without_answer"]["of"]) == (3, 3)
    assert "filed under different subjects or levels: P2 and P3" in agree.said


def test_namesakes_of_two_sites_never_share_a_needle(agree):
    summary = "input,id,depth_mm\nSite A/P01.png,P01,41\nSite B/P01.png,P01,62\nSite B/P02.png,P02,51\n"
    assert agree(summary, "id,needle_depth_mm\nP01,40\nP02,50\n")["subjects"] == 1
    figures = agree(summary, "id,needle_depth_mm\nA-P01,40\nB-P01,61\nB-P02,50\n")
    assert (figures["n"], figures["bias_mm"], figures["sd_mm"]) == (3, 1, 0)


def test_a_column_of_sites_tells_namesakes_apart(agree):
    summary = "input,id,depth_mm\nSite A/P01.png,P01,41\nSite B/P01.png,P01,62\nSite B/P02.png,P02,51\n"
    figures = agree(summary, "Site,id,needle_depth_mm\nA,P01,40\nB,P01,61\nA,P02,70\n")
    assert (figures["n"], figures["bias_mm"], figures["unmatched"][0]["id"]) == (2, 1, "A P02")
    assert agree(summary, "Site,id,needle_depth_mm\nL3-4,P01,40\nL4-5,P01,61\nL3-4,P02,50\n")["bias_mm"] == 1


def test_two_sweeps_that_were_at_one_path_in_turn_keep_their_own_interspaces(agree, tmp_path):
    (tmp_path / "interspaces.csv").write_text(
        "input,id,folder,rank,level,depth_mm\nx,x,x,2,L3-L4,41\nx,x,x-2,2,L3-L4,61\n"
    )
    summary = "input,id,folder,subject,named_by,level,depth_mm\nx,x,x,a,user,L4-L5,50\nx,x,x-2,b,user,L4-L5,50\n"
    assert agree(summary, "id,level,needle_depth_mm\na,L3-4,40\nb,L3-4,60\n")["limits_mm"] == [1, 1]
