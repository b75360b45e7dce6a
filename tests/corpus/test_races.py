"""Users go on editing while a run works. The next run must be right whenever they did."""

import shutil
from collections import Counter

import pytest

import uvula
from uvula.corpus.run import is_out_of_date

STAGES = ["Checking recordings", "Adapting to speakers", "Tracking frames", "Measuring frames"]


def run_with(project, stage, change):
    """Runs, and makes the change just as the stage starts."""
    waiting = [change]
    results = project.run(progress=lambda now, *_: now == stage and waiting and waiting.pop()())
    assert not waiting
    return results


@pytest.mark.parametrize("stage", STAGES)
def test_an_edit_during_a_run_that_is_then_undone_leaves_no_trace(fresh, clean, speech, stage):
    textgrid, labels = fresh.corpus / "A/01.TextGrid", fresh.corpus / "B/01.csv"

    def edit():
        textgrid.write_text(textgrid.read_text("utf-8").replace('"p"', '"b"'), "utf-8")
        uvula.write_labels(speech["B"].labels([4]), labels)
        uvula.write_labels(speech["A"].labels([5]), fresh.corpus / "A/01.labels.csv")

    results = run_with(fresh, stage, edit)
    assert not results.failures and is_out_of_date(results)
    (fresh.corpus / "A/01.labels.csv").unlink()
    for path in (textgrid, labels):
        shutil.copy(clean.corpus / path.relative_to(fresh.corpus), path)
    assert not is_out_of_date(fresh.run())
    assert fresh.contents() == clean.contents()


def test_a_video_that_changes_under_a_run_is_never_filed_as_the_old_one(fresh, clean, film, frames):
    video = fresh.corpus / "A/01.mp4"
    results = run_with(fresh, "Tracking frames", lambda: film(video, frames["A"][::-1]))
    assert [(e.name, "changed while" in e.error) for e in results.failures] == [("A/01", True)]
    shutil.copy(clean.corpus / "A/01.mp4", video)
    fresh.run()
    assert fresh.contents() == clean.contents()


def test_a_run_reads_each_label_file_and_textgrid_once(fresh, monkeypatch):
    counts = Counter()
    for name in ("read_labels", "read_textgrid"):
        read = getattr(uvula, name)
        monkeypatch.setattr(
            uvula, name, lambda path, read=read, **k: counts.update([path]) or read(path, **k)
        )
    fresh.run()
    assert sorted(counts.values()) == [1, 1, 1, 1]


@pytest.mark.parametrize(
    "change",
    [
        lambda corpus: shutil.copy(corpus / "A/01.mp4", corpus / "A/03.mp4"),
        lambda corpus: (corpus / "A/02.mp4").unlink(),
        lambda corpus: (corpus / "A/02.TextGrid").unlink(),
        lambda corpus: shutil.copy(corpus / "B/01.csv", corpus / "B/01.labels.csv"),
    ],
    ids=["added", "removed", "no textgrid", "corrected"],
)
def test_results_know_when_they_are_behind(finished, change):
    results = uvula.read_results(finished.results)
    (finished.corpus / "notes.txt").write_text("Not an input.")
    assert not is_out_of_date(results)
    change(finished.corpus)
    assert is_out_of_date(results)
