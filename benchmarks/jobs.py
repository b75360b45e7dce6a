"""What `benchmarks.commands` times: every public function and every command, each with its floor.

A floor is one or more names of functions in `benchmarks.floors`.
"""

import inspect
import re
from typing import NamedTuple

import uvula
from benchmarks.inputs import write_corpus, write_palates, write_speech
from uvula.cli import VERBS
from uvula.cli.palate import palate

NOT_TIMED_HERE = {
    "run_corpus": "benchmarks.corpus times it",
    "uvula run": "benchmarks.corpus times it",
    "run_studio": "benchmarks.studio times it",
    "uvula studio": "benchmarks.studio times it",
}

ARGUMENTS = {
    "recording": "read_recording('speech.avi', pixel_mm=PIXEL_MM)",
    "audio": "read_audio('speech.avi')",
    "textgrid": "read_textgrid('speech.TextGrid')",
    "labels": "read_labels('speech.csv')",
    "model": "read_model('model.h5')",
    "tracks": "read_tracks('speech.nc')",
    "variables": "tract_variables(tracks)",
    "profile": "tract_profile(tracks)",
    "contours": "tract_contours(tracks)",
    "tokens": "measure_intervals(contours, textgrid)",
    "closures": "gestures(variables, textgrid, variable='lip_aperture', labels=['p', 'm'])",
    "greys": "kymograph(recording, tracks, line=60)",
    "factors": "guided_factor_analysis(tracks)",
    "volume": "read_volume('head.nrrd')",
    "scan": "read_mesh('scan.stl')",
    "trace": "read_trace('trace.csv')",
    "landmarks": "read_landmarks('landmarks.json')",
    "fitted": "read_mesh('fit.ply')",
    "fit": "fit_palate(volume, landmarks=landmarks)",
    "comparison": "compare_palates(fitted, scan)",
    "trained": "train_palate_model(meshes)",
    "quality": "palate_model_quality(trained, meshes)",
    "meshes": "[read_mesh(path) for path in Path('meshes').iterdir()]",
    "sensors": "read_sensors('sensors.csv')",
    "phones": "read_textgrid('sensors.TextGrid')",
    "distances": "palate_distances(sensors, fitted)",
}
"""What the functions are given. Making these is not timed."""


class Topic(NamedTuple):
    inputs: list
    """The functions that write its files."""
    functions: dict[str, str]
    commands: dict[str, str]


PNG = "'out/a.png'"
PHONES = "--textgrid speech.TextGrid"

FILES = Topic(
    [write_speech],
    {
        "describe('speech.avi')": "packets",
        "describe('speech.nc')": "tracks",
        "read_recording('speech.avi')": "packets",
        "all(recording.blocks())": "video",
        "read_audio('speech.avi')": "sound",
        "find_audio('speech.avi')": "sound",
        "read_textgrid('speech.TextGrid')": "textgrid",
        "text_encoding('cp1250')(read_textgrid)('speech.TextGrid')": "textgrid",
        "read_labels('speech.csv')": "labels",
        "read_example('speech.csv')": "labels packets",
        "read_tracks('speech.nc')": "tracks",
        "read_model('model.h5')": "model",
        "overwrite_rule()(check_output)('out/new.csv', kind='table')": "textgrid",
        "write_textgrid(textgrid, 'out/a.TextGrid')": "textgrid",
        "write_labels(labels, 'out/labels.csv')": "rewritten_labels",
        "write_tracks(tracks, 'out/a.nc')": "rewritten_tracks",
        "write_model(model, 'out/a.h5')": "copied_model",
        "write_table(variables, 'out/a.csv')": "rewritten_variables",
        "export('speech.nc', 'out/tidy.csv')": "tidy_table",
        "export('speech.nc', 'out/a.mat')": "matlab",
    },
    {
        "--help": "",
        "info speech.avi": "packets",
        "export speech.nc -o out/tidy.csv": "tidy_table",
        "export speech.nc -o out/a.mat": "matlab",
    },
)

TRACKING = Topic(
    [write_speech],
    {
        "track(recording)": "video",
        "track(recording, method='snake')": "video",
        "track_file('speech.avi', 'out/a.nc')": "video rewritten_tracks",
        "suggest([tracks])": "tracks",
        "adapt(labels, recording)": "video labels",
        "score_adaptation(labels, recording)": "video labels",
        "train([(labels, recording)])": "video labels",
        "evaluate(tracks, labels)": "tracks labels",
        "evaluate_files('speech.nc', 'speech.csv')": "tracks labels",
        "with_corrections(tracks, labels)": "tracks labels",
        "articulator_quality(tracks)": "tracks",
        "make_demo('out/demo')": "video rewritten_tracks figure",
    },
    {
        "track speech.avi -o out/a.nc": "video rewritten_tracks",
        "suggest speech.avi": "video",
        "adapt speech.csv -o out/a.h5": "video labels",
        "train speech.csv -o out/a.h5": "video labels",
        "evaluate speech.nc speech.csv": "tracks labels",
        "demo -o out/demo": "video rewritten_tracks figure",
    },
)

MEASURES = Topic(
    [write_speech],
    {
        "measure_tracks('speech.nc', textgrid=textgrid).tokens()": "tracks",
        "calibrate(tracks, pixel_mm=1.5, fps=50)": "tracks",
        "pool_speaker([tracks, tracks])": "tracks tracks",
        "reference_shape([tracks])": "tracks",
        "tract_variables(tracks)": "tracks",
        "tract_profile(tracks)": "tracks",
        "profile_table(profile)": "tracks",
        "tract_contours(tracks)": "tracks",
        "contour_table(contours)": "tracks",
        "measure_intervals(variables, textgrid, steps=11)": "tracks",
        "measure_intervals(contours, textgrid)": "tracks",
        "gestures(variables, textgrid, variable='lip_aperture', labels=['p', 'm'])": "tracks",
        "with_gesture_tier(textgrid, closures)": "tracks",
        "region_intensity(recording, tracks)": "video tracks",
        "kymograph(recording, tracks, line=60)": "video tracks",
        "guided_factor_analysis(tracks)": "tracks",
        "factor_scores(factors, tracks)": "tracks",
        "speaker_factors(['speech.nc'], 'out/factors')": "tracks figure",
    },
    {
        "measure speech.nc -o out/a.csv": "tracks",
        f"measure speech.nc {PHONES} --gesture lip_aperture=p,m -o out/a.csv": "tracks",
        "measure speech.nc --contours -o out/a.csv": "tidy_table",
        "factors speech.nc -o out/factors": "tracks figure",
    },
)

PICTURES = Topic(
    [write_speech],
    {
        f"save_figure(plot_variables(variables, audio=audio, textgrid=textgrid), {PNG})": "figure",
        f"save_figure(plot_tables(measure_tracks('speech.nc')), {PNG})": "tracks figure",
        f"save_figure(plot_aperture(profile, audio=audio), {PNG})": "figure",
        f"save_figure(plot_kymograph(greys, audio=audio), {PNG})": "figure",
        f"save_figure(plot_mean_contours(tracks, textgrid), {PNG})": "figure",
        f"save_figure(plot_means(tokens), {PNG})": "figure",
        f"save_figure(plot_factors(factors), {PNG})": "figure",
        f"save_figure(contact_sheet(recording, tracks), {PNG})": "figure",
        "render_video(recording, tracks, 'out/a.mp4', textgrid=textgrid)": "overlay",
    },
    {
        f"plot speech.nc {PHONES} -o out/a.png": "tracks sound figure",
        "render speech.avi speech.nc -o out/a.png": "tracks packets figure",
        f"render speech.avi speech.nc {PHONES} -o out/a.mp4": "tracks overlay",
    },
)

RESULTS = Topic(
    [write_corpus],
    {
        "read_results('results')": "corpus",
        f"save_figure(plot_results('results'), {PNG})": "corpus figure",
        "corpus_factors('results', 'out/corpus')": "corpus figure figure",
    },
    {
        "plot results -o out/a.png": "corpus figure",
        "factors results -o out/corpus": "corpus figure figure",
    },
)

PALATES = Topic(
    [write_palates],
    {
        "read_volume('head.nrrd')": "volume",
        "read_mesh('scan.stl')": "scan",
        "read_trace('trace.csv')": "trace",
        "read_spatial('trace.csv')": "trace",
        "read_palate_data('trace.csv')": "trace",
        "read_sensors('sensors.csv')": "sensors",
        "read_landmarks('landmarks.json')": "landmarks",
        "write_volume(volume, 'out/a.nii.gz')": "rewritten_volume",
        "write_mesh(scan, 'out/a.ply')": "rewritten_scan",
        "write_landmarks(landmarks, 'out/a.json')": "landmarks",
        "fit_palate(volume, landmarks=landmarks)": "volume",
        "fit_palate(trace)": "trace",
        "extract_palate(scan, landmarks=landmarks)": "scan",
        "compare_palates(fitted, scan)": "scan",
        "palate_distances(sensors, fitted)": "sensors",
        "phone_distances(distances, phones)": "sensors",
        "list(map(palate_measures, meshes))": "meshes",
        "list(map(palate_coefficients, meshes))": "meshes",
        "train_palate_model(meshes)": "meshes",
        "palate_model_quality(trained, meshes)": "meshes",
        "sample_palates(count=MESHES)": "meshes",
        f"save_figure(plot_palate_fit(fit, volume), {PNG})": "figure",
        f"save_figure(plot_palate_comparison(comparison), {PNG})": "figure",
        f"save_figure(plot_palate_distances(distances, fitted), {PNG})": "figure",
        f"save_figure(plot_palate_model(trained, quality), {PNG})": "figure",
    },
    {
        "palate fit head.nrrd --landmarks landmarks.json -o out/a.ply": "volume",
        "palate fit trace.csv -o out/a.ply": "trace",
        "palate extract scan.stl --landmarks landmarks.json -o out/a.ply": "scan",
        "palate compare fit.ply scan.stl": "scan",
        "palate distance sensors.csv fit.ply -o out/a.csv": "sensors",
        "palate measure meshes/* -o out/a.csv": "meshes",
        "palate train meshes/* -o out/palate.h5": "meshes",
        "palate sample -o out/a.ply": "one_mesh",
    },
)

TOPICS = {
    "files": FILES,
    "tracking": TRACKING,
    "measures": MEASURES,
    "pictures": PICTURES,
    "results": RESULTS,
    "palates": PALATES,
}


def left_out():
    """The public functions and the commands that have no job."""
    public = {name for name in uvula.__all__ if not inspect.isclass(getattr(uvula, name))}
    public |= {f"uvula {verb}" for verb in VERBS if verb != "palate"}
    public |= {f"uvula palate {verb}" for verb in palate if not verb.startswith("-")}
    timed = set(NOT_TIMED_HERE)
    for topic in TOPICS.values():
        for code in topic.functions:
            timed.update(re.findall(r"\w+", code))
        for command in topic.commands:
            timed.add("uvula " + re.match(r"(palate )?\S+", command)[0])
    return sorted(public - timed)
