import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid as praatio

import uvula
from uvula.data.textgrid import Interval, Tier

PHONES = Tier("phones", (Interval(-0.5, 1e-05, "ʃː"), Interval(1e-05, 1, 'é "2" item [3]')))
GRID = uvula.TextGrid((PHONES, Tier("tones", (Interval(0.5, 0.5, "!H*"),), True)), -0.5, 1)
SHORT = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n-0.5\n1\n<exists>\n2 ! 2 tiers\n'
    '"IntervalTier"\n"phones"\n-0.5\n1\n2\n-0.5\n1e-05\n"ʃː"\n1e-05\n1\n"é ""2"" item [3]"\n'
    '"TextTier"\n"tones"\n-0.5\n1\n1\n0.5\n"!H*"\n'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le"])
@pytest.mark.parametrize("text", [SHORT, SHORT.replace("\n", "\r\n\r\n"), SHORT.replace(".", ",")])
def test_the_short_format_in_any_encoding(tmp_path, text, encoding):
    (tmp_path / "a.TextGrid").write_bytes(
        ("\ufeff" * (encoding == "utf-16-be") + text).encode(encoding)
    )
    assert uvula.read_textgrid(tmp_path / "a.TextGrid") == GRID


@pytest.mark.parametrize("label", ["é", "Ã©x", "größer"])
def test_latin_letters_in_utf8_are_never_taken_for_windows_ones(tmp_path, label):
    (tmp_path / "a.TextGrid").write_text(SHORT.replace("ʃː", label), "utf-8")
    assert uvula.read_textgrid(tmp_path / "a.TextGrid").tiers[0].intervals[0].label == label


@given(
    st.text(st.characters(categories=("L", "M", "N", "P", "S", "Zs")), max_size=30).map(str.strip)
)
def test_any_label_survives_a_round_trip(tmp_path_factory, label):
    path = tmp_path_factory.getbasetemp() / "trip.TextGrid"
    grid = uvula.TextGrid((*GRID.tiers, Tier(label, (Interval(-0.5, 1, label),))), -0.5, 1)
    uvula.write_textgrid(grid, path)
    assert uvula.read_textgrid(path) == grid


def test_another_reader_opens_ours_with_its_gaps_filled(tmp_path):
    grid = uvula.TextGrid((Tier("words", (Interval(1, 2, "ʃi"),)),), 0, 3)
    uvula.write_textgrid(grid, tmp_path / "a.TextGrid")
    entries = praatio.openTextgrid(str(tmp_path / "a.TextGrid"), True).getTier("words").entries
    assert [tuple(entry) for entry in entries] == [(0, 1, ""), (1, 2, "ʃi"), (2, 3, "")]


def test_two_tiers_of_one_name_are_listed_and_chosen_by_number(tmp_path):
    (tmp_path / "a.TextGrid").write_text(SHORT.replace("tones", "phones"), "utf-8")
    grid = uvula.read_textgrid(tmp_path / "a.TextGrid")
    with pytest.raises(uvula.UvulaError, match="1 'phones', 2 'phones'"):
        grid.tier("phones")
    assert grid.tier("2").is_points


def test_no_cut_file_passes_for_a_whole_one(tmp_path):
    for length in range(0, len(SHORT) - 1, 3):
        (tmp_path / "a.TextGrid").write_text(SHORT[:length], "utf-8")
        with pytest.raises(uvula.UvulaError):
            uvula.read_textgrid(tmp_path / "a.TextGrid")
