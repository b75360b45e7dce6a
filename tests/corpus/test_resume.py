"""A rerun does what changed, and nothing else."""

import shutil

import pytest

import uvula
from uvula.corpus.run import rerun

NOTHING = {"adapted": 0, "tracked": 0, "measured": 0}


def test_with_nothing_changed_no_job_runs(clean):
    stages, before = [], clean.contents()
    rerun(clean.results, progress=lambda *update: stages.append(update))
    assert not stages
    assert clean.contents() == before


def test_a_moved_project_and_a_touched_video_are_no_new_work(finished, clean):
    (finished.corpus / "A/01.mp4").touch()
    assert finished.work() == NOTHING
    assert finished.contents() == clean.contents()


def test_a_changed_video_is_tracked_again_and_its_speaker_measured(finished, film, frames):
    film(finished.corpus / "A/02.mp4", frames["A"][::-1])
    assert finished.work() == NOTHING | {"tracked": 1, "measured": 2}
    updated = finished.contents()
    shutil.rmtree(finished.results)
    finished.run()
    assert finished.contents() == updated


def test_a_changed_textgrid_is_only_measured_again(finished):
    textgrid = finished.corpus / "A/02.TextGrid"
    textgrid.write_text(textgrid.read_text("utf-8").replace('"p"', '"b"'), "utf-8")
    assert finished.work() == NOTHING | {"measured": 1}
    assert set(finished.table("tokens").query("label == 'b'").recording) == {"A/02"}


def test_a_correction_redoes_its_speaker_until_it_is_withdrawn(finished, clean, speech):
    corrections = finished.corpus / "A/01.labels.csv"
    uvula.write_labels(speech["A"].labels([5]), corrections)
    assert finished.work() == {"adapted": 1, "tracked": 2, "measured": 2}
    models = {entry.adapted_model for entry in uvula.read_results(finished.results).recordings[:2]}
    assert [model.name[:2] for model in models] == ["A-"]
    assert finished.table("frames").flag[5] == "corrected"
    corrections.unlink()
    finished.run()
    assert finished.contents() == clean.contents()


def test_an_unusable_frame_needs_no_tracking(finished):
    uvula.write_labels(uvula.Labels({}, frozenset([3])), finished.corpus / "A/01.labels.csv")
    assert finished.work() == NOTHING | {"measured": 1}
    row = finished.table("frames").iloc[3]
    assert row.flag == "unusable"
    assert row.filter(like="_mm").isna().all()


@pytest.mark.parametrize(
    ("options", "work"),
    [({"steps": 3}, {"measured": 3}), ({"smooth_s": 0.03}, {"tracked": 3, "measured": 3})],
)
def test_a_setting_redoes_the_stages_that_use_it(finished, options, work):
    assert finished.work(**options) == NOTHING | work


def test_a_model_is_known_by_its_contents(finished, clean):
    (model,) = (clean.results / "models").iterdir()
    mine = finished.corpus.with_name("mine.h5")
    shutil.copy(model, mine)
    assert finished.work(model=mine)["tracked"] == 3
    assert finished.work(model=mine.rename(mine.with_name("renamed.h5"))) == NOTHING


def test_lost_or_edited_results_are_made_again(finished, clean):
    (finished.results / "tracks/A/01.nc").unlink()
    (finished.results / "tokens.csv").write_text("edited")
    assert finished.work() == NOTHING | {"measured": 1}
    assert finished.contents() == clean.contents()


def test_what_left_the_corpus_leaves_the_results_but_a_users_files_stay(finished):
    shutil.rmtree(finished.corpus / "B")
    for textgrid in finished.corpus.rglob("*.TextGrid"):
        textgrid.unlink()
    (finished.results / "tracks/notes.txt").write_text("mine")
    finished.run()
    left = finished.contents()
    assert not [name for name in left if "B" in name or name == "tokens.csv"]
    assert left["tracks/notes.txt"] == b"mine"
    assert set(finished.table("frames").speaker) == {"A"}
