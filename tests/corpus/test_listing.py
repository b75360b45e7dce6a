"""From a folder or a manifest to a list of recordings. No video is opened, so none is real."""

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uvula import UvulaError, UvulaWarning
from uvula.corpus.check import list_corpus

LABELS = "frame,contour,x_px,y_px\n0,lower,1,2\n"
MANIFEST = "video,speaker,pixel_mm,item\nF1/01.avi,007,2.5,NA\nM1/01.avi,Zoë,,1.10\n"


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(LABELS)


def listing(source, speakers=None):
    entries, problems = list_corpus(source, speakers, {"reading": {"pixel_mm": 3}}, use_labels=True)
    return {entry.name: entry for entry in entries}, problems


@pytest.fixture
def manifest(tmp_path):
    make(tmp_path, "F1/01.avi", "F1/01.TextGrid", "M1/01.avi")

    def save(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return tmp_path / "list.csv"

    return save


def test_files_pair_by_stem_in_any_case(tmp_path):
    make(tmp_path, "s.1.AVI", "S.1.textgrid", "s.1.wav", "s.1.csv", "s.2.avi", "._s.2.avi")
    (tmp_path / "s.2.csv").write_text("word,rating\npata,3\n")
    entries, problems = listing(tmp_path)
    first, second = entries.values()
    found = [path.name for path in (first.textgrid, first.audio, first.labels)]
    assert found == ["S.1.textgrid", "s.1.wav", "s.1.csv"]
    assert (second.textgrid, second.audio, second.labels, problems) == (None, None, None, [])


def test_equal_names_pair_within_their_own_folders(tmp_path):
    make(tmp_path, "F1/avi/01.avi", "M1/avi/01.avi", "F1/tg/01.TextGrid", "tg/M1/01.TextGrid")
    entries, problems = listing(tmp_path, "folder")
    assert {name: (e.speaker, e.textgrid) for name, e in entries.items()} == {
        "F1/avi/01": ("F1", tmp_path / "F1/tg/01.TextGrid"),
        "M1/avi/01": ("M1", tmp_path / "tg/M1/01.TextGrid"),
    }
    assert not problems


def test_doubtful_pairings_are_problems(tmp_path):
    make(tmp_path, "F1/01.avi", "M1/01.avi", "tg/01.TextGrid", "02.avi", "02.mp4")
    _, (ambiguous, colliding) = listing(tmp_path)
    assert "01.TextGrid may go with" in ambiguous
    assert "02.mp4 would share their results" in colliding


def test_a_textgrid_without_a_video_is_named(tmp_path):
    make(tmp_path, "01.avi", "01_aligned.TextGrid")
    with pytest.warns(UvulaWarning, match="01_aligned.TextGrid"):
        listing(tmp_path)


@pytest.mark.parametrize(
    ("rule", "speakers"), [(None, 3), ("each", 3), ("folder", 2), ("prefix", 2), ("one", 1)]
)
def test_speaker_rules(tmp_path, rule, speakers):
    make(tmp_path, "a/F1_1.avi", "a/M1-1.avi", "b/F1_2.avi")
    assert len({entry.speaker for entry in listing(tmp_path, rule)[0].values()}) == speakers


def test_bids_names_give_their_subject(tmp_path):
    make(tmp_path, "sub-01_read.avi", "sub-01_ses-2_task-vcv.avi", "sub-02_read.avi")
    speakers = [entry.speaker for entry in listing(tmp_path, "prefix")[0].values()]
    assert speakers == ["sub-01", "sub-01", "sub-02"]


def test_results_within_a_corpus_and_link_loops_are_passed_over(tmp_path):
    make(tmp_path, "01.avi", "results/.uvula/lock", "results/overlay.mp4")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert list(listing(tmp_path)[0]) == ["01"]


def test_a_manifests_cells_win_over_options_and_stay_text(manifest):
    entries, problems = listing(manifest(MANIFEST))
    assert [(e.speaker, e.reading, e.columns) for e in entries.values()] == [
        ("007", {"pixel_mm": 2.5}, {"item": "NA"}),
        ("Zoë", {"pixel_mm": 3}, {"item": "1.10"}),
    ]
    assert [bool(entry.textgrid) for entry in entries.values()] == [True, False]
    assert not problems


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (MANIFEST.replace(",", ";").replace("2.5", "2,5"), "cp1252"),
        (MANIFEST.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        (MANIFEST.replace(",", " , ").replace("/", "\\"), "utf-8-sig"),
        ("Our video corpus,,,\n\n" + MANIFEST.replace("\n", "\n,,,\n"), "utf-8"),
        (MANIFEST.replace("2.5", "2.5 mm").replace(",,", ",NaN,"), "utf-8"),
        (MANIFEST.replace("video,speaker,pixel_mm", "File,Participant,Pixel size (mm)"), "utf-8"),
    ],
    ids=["semicolons", "tabs", "padded", "titled", "units", "other words"],
)
def test_a_manifest_reads_the_same_however_it_was_saved(manifest, text, encoding):
    assert listing(manifest(text, encoding)) == listing(manifest(MANIFEST))


def test_a_spreadsheet_reads_as_its_csv_does(manifest, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Video", "Speaker", "pixel_mm", "item"],
        ["F1/01.avi", "007", 2.5, "NA"],
        ["M1/01.avi", "Zoë", None, "1.10"],
    ):
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    assert listing(tmp_path / "list.xlsx") == listing(manifest(MANIFEST))


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])).map(str.strip))
def test_a_users_cell_is_kept_exactly(tmp_path_factory, cell):
    folder = tmp_path_factory.mktemp("cell")
    make(folder, "01.avi")
    quoted = cell.replace('"', '""')
    (folder / "list.csv").write_text(f'video,speaker,note\n01.avi,F1,"{quoted}"\n', "utf-8")
    assert listing(folder / "list.csv")[0]["01"].columns == {"note": cell}


def test_every_problem_of_a_manifest_is_listed(manifest):
    rows = "F1/01,F1,\nF1/01.avi,f1,fast\nF1/01.avi,F1,0\nM1/01.avi,,\n"
    _, problems = listing(manifest(f"video,speaker,fps\n{rows}"))
    expected = [
        "does not exist. Its folder has 01.TextGrid, 01.avi",
        "line 3: column fps holds 'fast'",
        "line 4: fps must be above 0",
        "line 5: the speaker is missing",
        "the speakers F1 and f1",
        "is listed 2 times",
    ]
    for part, problem in zip(expected, problems, strict=True):
        assert part in problem


def test_a_misspelt_column_is_pointed_out(manifest):
    with pytest.warns(UvulaWarning, match="Did you mean pixel_mm"):
        listing(manifest(MANIFEST.replace("pixel_mm", "pixle_mm")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clip,speaker\nF1/01.avi,F1\n", "needs a column named video"),
        ("video\nF1/01.avi\n", "column named speaker, or --speakers"),
        ("video,speaker\n", "lists no recordings"),
        ("video,speaker,Speaker\nF1/01.avi,a,b\n", "two columns named speaker"),
    ],
)
def test_a_manifest_that_cannot_be_used_says_why(manifest, text, message):
    with pytest.raises(UvulaError, match=message):
        listing(manifest(text))
