"""The report, and what must never reach it or any other result."""

import base64
import io
import re
import runpy
from html.parser import HTMLParser
from pathlib import Path

import pytest
from PIL import Image

import uvula
from uvula.corpus.report import MAX_PICTURES, _frames_to_show
from uvula.corpus.results import Entry

save_dicom = runpy.run_path(str(Path(__file__).parents[1] / "io" / "saving.py"))["save_dicom"]
MARKUP = "<img src=x onerror=alert(1)>{{7*7}}"


class Page(HTMLParser):
    def __init__(self, project):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed((project.results / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_the_report_holds_its_pictures_and_needs_nothing_else(clean):
    page = Page(clean)
    tables, pictures = page.links[:3], page.links[3:]
    assert tables == ["tokens.csv", "frames.csv", "recordings.csv"]
    assert page.tags.count("polyline") >= 3 * len(pictures) > 0
    for link in pictures:
        picture = Image.open(
            io.BytesIO(base64.b64decode(link.removeprefix("data:image/png;base64,")))
        )
        assert (picture.size, picture.getextrema()) == ((68, 68), (0, 255))
    frames = clean.table("frames")
    worst = frames.loc[frames.quality.idxmin()]
    assert re.search(r"\S+ frame \d+", page.text)[0] == f"{worst.recording} frame {worst.frame}"


def test_a_head_is_compared_only_where_its_speaker_has_other_recordings(finished):
    def uncompared_rows():
        page = (finished.results / "report.html").read_text("utf-8")
        return page.count("<td>–</td><td>–</td><td>–</td></tr>")

    assert uncompared_rows() < len(finished.table("recordings"))
    finished.run(speakers="each")
    assert uncompared_rows() == len(finished.table("recordings"))


def test_the_report_can_do_without_pictures_and_links_only_tables_that_exist(finished, command):
    for textgrid in finished.corpus.rglob("*.TextGrid"):
        textgrid.unlink()
    assert command(*finished.arguments("--no-pictures", "--workers=1"))[0] == 0
    assert Page(finished).links == ["frames.csv", "recordings.csv"]
    png = base64.b64encode(b"\x89PNG\r\n")
    assert not [p for p in finished.results.rglob("*") if p.is_file() and png in p.read_bytes()]


def test_one_bad_speaker_does_not_hide_the_others_pictures():
    names = [f"bad/{number}" for number in range(MAX_PICTURES)] + ["good/1"]
    entries = [Entry(name=name, video=Path(name), speaker=name[0]) for name in names]
    values = {name: {"worst": [(rank / 100, 7)]} for rank, name in enumerate(names)}
    assert set(_frames_to_show(entries, values)) == set(names) - {names[-2]}


def test_the_methods_give_versions_settings_and_exclusions(finished):
    (finished.corpus / "A/damaged.mp4").write_bytes(b"not a video")
    uvula.write_labels(uvula.Labels({}, frozenset([3, 4])), finished.corpus / "A/01.labels.csv")
    with pytest.warns(uvula.UvulaWarning, match="damaged"):
        finished.run()
    text = Page(finished).text
    for part in (
        "3 recordings (48 frames; 2.94 mm per pixel, 23.18 frames/s) with uvula 0.",
        "smooth_s = 0.0",
        "in 2 frames, and were used to adapt the model to 1 speaker",
        "In 1 recording the head lay more than",
        "We excluded 1 recording that could not be processed; 2 frames marked as unusable",
        "A/damaged.mp4 cannot be read",
    ):
        assert part in text
    assert str(finished.corpus.parent) not in text


def test_a_users_text_stays_text(fresh):
    (fresh.corpus / "A/01.mp4").rename(fresh.corpus / f"{MARKUP}.mp4")
    (fresh.corpus / "<b>.mp4").write_bytes(b"not a video")
    manifest = fresh.corpus / "<script>.csv"
    manifest.write_text(f"video,speaker,note\n{MARKUP}.mp4,<i>,=SUM(A1)\n<b>.mp4,<i>,\n")
    with pytest.warns(uvula.UvulaWarning):
        fresh.run(manifest, speakers=None)
    page = Page(fresh)
    assert not {"img", "script", "i"} & {*page.tags}
    assert all(part in page.text for part in (MARKUP, "<i>", "<b>.mp4 cannot", "<script>.csv"))
    assert set(fresh.table("frames").note) == {"'=SUM(A1)"}


def test_no_dicom_identity_reaches_any_file(fresh, frames, tmp_path):
    corpus = tmp_path / "dicom"
    save_dicom(corpus / "whole.dcm", frames["A"][:10], FrameTime=40)
    for k, frame in enumerate(frames["A"][:10]):
        save_dicom(corpus / "series" / f"IM{k}", frame, AcquisitionTime=f"1200{k * 0.04:09.6f}")
    results = fresh.run(corpus, pixel_mm=None)
    assert [(e.name, e.pixel_mm, e.error) for e in results.recordings] == [
        ("series", 2.5, None),
        ("whole", 2.5, None),
    ]
    for path in filter(Path.is_file, fresh.results.rglob("*")):
        assert not re.search(rb"SECRET|19991231|1\.2\.1999", path.read_bytes()), path


def test_a_folder_named_after_its_patient_is_refused(fresh, frames, tmp_path):
    corpus = tmp_path / "dicom"
    corpus.mkdir()
    for folder, name in (("FAMILY_FIRST_1234", "Family^First"), ("Study_S01", "Study^S01")):
        save_dicom(corpus / folder / "cine.dcm", frames["A"], FrameTime=40, PatientName=name)
    with pytest.raises(uvula.UvulaError, match="of FAMILY_FIRST_1234/cine holds the patient's"):
        fresh.run(corpus)
