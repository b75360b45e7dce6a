import json
import struct

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.io import savemat
from scipy.spatial.transform import Rotation

import uvula
from uvula.io.spatial.read import read_spatial
from uvula.io.spatial.write import write_volume

MESH = uvula.Mesh(
    np.array([[0, 0, 0], [30, 0, 0], [30, 20, 5.5], [0, 20, -1.25]]),
    np.array([[2, 1, 0], [0, 3, 2]]),
)
TRACE = np.array([[1.5, 2, -3], [20, 4.25, 6], [40, 9, 12]])


def test_a_bright_voxel_is_in_the_same_place_in_every_format(tmp_path, save_volume_everywhere):
    voxels = np.zeros((5, 6, 7), np.uint16)
    voxels[1, 2, 4] = 3000
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing((1.2, 0.8, 4))
    image.SetOrigin((10, -20, 30))
    image.SetDirection(Rotation.from_rotvec([0.2, -0.1, 0.3]).as_matrix().ravel())
    in_ras = np.multiply(image.TransformIndexToPhysicalPoint((4, 2, 1)), [-1, -1, 1])
    for path in save_volume_everywhere(tmp_path, image):
        volume = read_spatial(path)
        (index,) = np.argwhere(volume.voxels == 3000)
        assert np.allclose((volume.affine @ [*index, 1])[:3], in_ras, atol=1e-4), path.name
        assert uvula.describe(path)["kind"] == "volume"
    next((tmp_path / "dicom").glob("838*")).unlink()
    with pytest.raises(uvula.UvulaError, match="unevenly spaced"):
        uvula.read_volume(tmp_path / "dicom")


def test_a_volume_gives_the_same_palate_in_every_format(
    tmp_path, real_data, save_volume_everywhere
):
    person = real_data / "palate/test/007"
    image = sitk.Cast(sitk.Abs(sitk.ReadImage(person / "mri-thin.nii.gz")), sitk.sitkUInt16)
    landmarks = uvula.read_landmarks(person / "landmarks-clicked.json")
    first, *others = (
        uvula.fit_palate(uvula.read_volume(path), landmarks=landmarks).mesh.vertices
        for path in save_volume_everywhere(tmp_path, image)
    )
    assert np.linalg.norm(others - first, axis=-1).max() < 0.02


@pytest.mark.parametrize("qform_code", [0, 1])
def test_a_nifti_lies_where_its_sform_says_even_if_sheared(tmp_path, qform_code):
    path, affine = tmp_path / "v.nii", np.diag([2.0, -1, 3, 1])
    write_volume(uvula.Volume(np.arange(24.0).reshape(2, 3, 4), affine), path)
    assert np.array_equal(uvula.read_volume(path).affine, affine)
    affine[:3] += [[0, 0.25, 0, 5], [0, 0, 0, 6], [0, 0, 0, 7]]
    data = bytearray(path.read_bytes())
    struct.pack_into("<hh", data, 252, qform_code, 2)
    struct.pack_into("<12f", data, 280, *affine[:3].ravel())
    path.write_bytes(data)
    volume = uvula.read_volume(path)
    assert (volume.affine.tolist(), volume.voxels[1, 0, 2]) == (affine.tolist(), 14)


def test_an_mri_shape_tools_scan_runs_through_y_first(tmp_path):
    fields = {"origin": (1, 2, 3), "dimensions": (2, 3, 4), "spacings": (1, 1, 2)}
    scan = {name: dict(zip("xyz", values, strict=True)) for name, values in fields.items()}
    (tmp_path / "scan.json").write_text(json.dumps(scan | {"data": list(range(24))}))
    volume = uvula.read_volume(tmp_path / "scan.json")
    assert volume.voxels[1, 2, 3] == 3 * 2 * 3 + 1 * 3 + 2
    assert (volume.affine @ [1, 2, 3, 1]).tolist() == [2, 4, 9, 1]


@pytest.mark.parametrize("name", ["m.ply", "m.stl", "m.obj"])
def test_a_mesh_declares_ras_and_lps_is_turned(tmp_path, name):
    path = tmp_path / name
    uvula.write_mesh(MESH, path, scalars={"sd_mm": np.ones(4)}, colours=np.full((4, 3), 200))
    mesh = uvula.read_mesh(path)
    assert np.array_equal(mesh.vertices[mesh.faces], MESH.vertices[MESH.faces])
    assert name == "m.stl" or np.array_equal(mesh.faces, MESH.faces)
    assert b"SPACE=RAS" in path.read_bytes()[:80]
    path.write_bytes(path.read_bytes().replace(b"SPACE=RAS", b"SPACE=LPS"))
    assert np.array_equal(uvula.read_mesh(path).vertices, mesh.vertices * [-1, -1, 1])


@pytest.mark.parametrize("name", ["cloud.ply", "cloud.obj"])
def test_a_cloud_survives_a_round_trip(tmp_path, name):
    uvula.write_mesh(uvula.Points(TRACE), tmp_path / name)
    assert np.array_equal(uvula.read_mesh(tmp_path / name).points, TRACE)


@pytest.mark.parametrize(
    ("name", "head", "vertex", "tail"),
    [
        ("quad.obj", "mtllib m.mtl\no a\n", "v\t", "vt 0 0\nusemtl x\nf 1/1 2/1 3/1 4/1 # a\n"),
        (
            "quad.PLY",
            "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
            "property float z\nelement face 1\nproperty list uchar int vertex_index\nend_header\n",
            "",
            "4 0 1 2 3\n",
        ),
    ],
)
def test_text_meshes_keep_their_vertex_order(tmp_path, name, head, vertex, tail):
    text = head + "".join(f"{vertex}{x} {y} {z}\n" for x, y, z in MESH.vertices) + tail
    (tmp_path / name).write_text(text, newline="\r\n")
    mesh = uvula.read_mesh(tmp_path / name)
    assert (mesh.vertices.tolist(), len(mesh.faces)) == (MESH.vertices.tolist(), 2)


def test_an_unlikely_size_names_its_unit(tmp_path):
    uvula.write_mesh(uvula.Mesh(MESH.vertices / 1000, MESH.faces), tmp_path / "m.ply")
    np.savetxt(tmp_path / "um.dat", TRACE[:, :2] * 1000)
    np.savetxt(tmp_path / "cm.txt", TRACE / 10)
    for name, unit in (("m.ply", "m"), ("um.dat", "um"), ("cm.txt", "cm")):
        with pytest.raises(uvula.UvulaError, match=f"metres. Give --unit {unit},"):
            read_spatial(tmp_path / name)
        assert uvula.describe(tmp_path / name, unit=unit)["size_mm"][0] in (30, 38.5)


@pytest.mark.parametrize("name", ["l.json", "l.csv", "l.mrk.json", "l.fcsv"])
def test_landmarks_survive_a_round_trip_and_lps_is_turned(tmp_path, name):
    path = tmp_path / name
    positions = {"BackLeft": TRACE[0], "NA": TRACE[1], "ʃ, 007": TRACE[2]}
    uvula.write_landmarks(uvula.Landmarks(positions), path)
    np.testing.assert_equal(uvula.read_landmarks(path).positions, positions)
    path.write_text(path.read_text("utf-8").replace("RAS", "LPS"), "utf-8")
    turn = 1 if name in ("l.json", "l.csv") else [-1, -1, 1]
    assert np.array_equal(uvula.read_landmarks(path).positions["NA"], TRACE[1] * turn)


@pytest.mark.parametrize("name", ["l.json", "l.csv"])
def test_voxels_and_template_vertices_survive(tmp_path, name):
    uvula.write_landmarks(uvula.Landmarks({"a": TRACE[0]}, {"a": 31}, True), tmp_path / name)
    found = uvula.read_landmarks(tmp_path / name)
    assert (found.vertices, found.in_voxels) == ({"a": 31}, True)


@pytest.mark.parametrize(
    "text",
    [
        "back left,1.5,2,-3\n",
        "Speaker 7\n\nLabel;Z (mm);X (mm);Y (mm)\nBACK_LEFT;−3;1,5;2\n;;;\n",
        "label,l,p,s,defined\nBackLeft,-1.5,-2,-3,1\nBackRight,,,,0\n",
        "BackLeft 1,5 2 -3\n",
        '"","x","y","z"\n"BackLeft",1.5,2,-3\n',
        '"x" "y" "z"\n"BackLeft" 1.5 2 -3\n',
        "Point,PosX,PosY,PosZ\nBackLeft,1.5,2,-3\n",
        "name,x_cm,y_cm,z_cm,sd_x\nBackLeft,.15,.2,-.3,1\n",
    ],
)
def test_landmarks_as_people_type_them(tmp_path, text):
    (tmp_path / "l.csv").write_text(text, "utf-8")
    np.testing.assert_equal(
        uvula.read_landmarks(tmp_path / "l.csv").positions, {"BackLeft": TRACE[0]}
    )
    assert uvula.describe(tmp_path / "l.csv")["kind"] == "landmarks"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"name": "a", "X": 1, "Y": 2, "Z": 3},\n]', "line [12], is not JSON"),
        ('[{"name": "a", "X": 1, "Y": 2}]', "three numbers for a"),
        ('[{"name": null, "X": 1, "Y": 2, "Z": 3}]', "number 1 has none"),
    ],
)
def test_a_slip_in_typed_json_is_named(tmp_path, text, message):
    (tmp_path / "l.json").write_text(text)
    with pytest.raises(uvula.UvulaError, match=message):
        uvula.read_landmarks(tmp_path / "l.json")


@pytest.mark.parametrize("fault", ["swapped", "lps"])
def test_landmarks_that_contradict_the_data_are_never_fitted_quietly(
    tmp_path, real_data, command, fault
):
    person = real_data / "palate/test/007"
    marks = dict(uvula.read_landmarks(person / "landmarks.json").positions)
    if fault == "swapped":
        for name in ("Back", "SlopeEnded"):
            marks[f"{name}Left"], marks[f"{name}Right"] = (
                marks[f"{name}Right"],
                marks[f"{name}Left"],
            )
    else:
        marks = {name: position * [-1, -1, 1] for name, position in marks.items()}
    uvula.write_landmarks(uvula.Landmarks(marks), tmp_path / "l.json")
    arguments = person / "scan.ply", "--landmarks", tmp_path / "l.json", "-o", tmp_path / "p.ply"
    status, _, error = command("palate", "fit", *arguments)
    assert status == 1
    assert ("swapped" if fault == "swapped" else "frame") in error


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,-3\n20,4.25,6\n40,9,12",
        "Palate, speaker 7, 2020\n1,5 2 -3\n\n  20 4,25 6\n40 9 12\n",
        "Sweep 3 12\n1.5\t2\t-3\n*\t*\t*\n20\t4.25\t6\n40\t9\t12\n",
        "time;Z;X;Y\n0;-3;1,5;2\n1;;;\n2;6;20;4,25\n3;12;40;9\n",
        "# x_cm, y_cm, z_cm\n.15, .2, -.3\n2, .425, .6\n# lifted\n4, .9, 1.2\n",
    ],
)
def test_traces_as_people_type_them(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    assert np.allclose(uvula.read_trace(tmp_path / "t.txt").points, TRACE)


@pytest.mark.parametrize(
    "head", [",0,1", '"","V1","V2"', "point,anterior,superior", "time_s,PosX,PosY", '"x","y"']
)
def test_row_numbers_are_no_coordinate(tmp_path, head):
    number = '"{}"' if head[0] == '"' else "{}"
    rows = "".join(f"{number.format(k)},{x},{y}\n" for k, (x, y, _) in enumerate(TRACE))
    (tmp_path / "t.csv").write_text(f"{head}\n{rows}")
    assert np.array_equal(uvula.read_trace(tmp_path / "t.csv").points, TRACE[:, :2])
    (tmp_path / "t.csv").write_text(rows)
    with pytest.raises(uvula.UvulaError, match="names the columns"):
        uvula.read_trace(tmp_path / "t.csv")


def test_many_speakers_midlines_are_no_recording(tmp_path):
    savemat(tmp_path / "m.mat", {"curves": np.random.default_rng(0).normal(0, 20, (20, 40, 2))})
    facts = uvula.describe(tmp_path / "m.mat", channel=3)
    assert (facts["kind"], facts["points"]) == ("trace", 40)


def test_the_probe_is_one_channel_of_an_articulograph(tmp_path):
    samples = np.zeros((4, 12, 7), "<f4")
    samples[1:, 2, :3], samples[:, 6, :3] = TRACE, 5
    (tmp_path / "ag500.pos").write_bytes(samples.tobytes())
    header = b"AG50xDATA_V003\n00000128\nNumberOfChannels=8\n".ljust(128, b"\0")
    (tmp_path / "ag501.pos").write_bytes(header + samples[:, :8].tobytes())
    fields = ("X", "Y", "Z", "phi", "theta", "RMS", "Extra")
    names = "\t".join(f"Ch{k}_{field}" for k in range(1, 13) for field in fields)
    np.savetxt(
        tmp_path / "named.txt", samples.reshape(4, -1), "%g", "\t", header=names, comments=""
    )
    np.savetxt(tmp_path / "bare.txt", samples.reshape(4, -1), "%g")
    wave = "Sensor {0} Id\tSensor {0} Status\tX[mm]\tY[mm]\tZ[mm]"
    rows = "".join(f"\n2\t55\t{x}\t{y}\t{z}\t6\t55\t5\t5\t5" for x, y, z in [("",) * 3, *TRACE])
    (tmp_path / "wave.tsv").write_text(f"{wave.format(3)}\t{wave.format(7)}{rows}")
    signals = [
        ("AUDIO", 8000, np.ones((9, 1))),
        ("3", 100, samples[:, 2]),
        ("7", 100, samples[:, 6]),
    ]
    savemat(
        tmp_path / "mview.mat",
        {"s": np.array(signals, [(k, "O") for k in ("NAME", "SRATE", "SIGNAL")])},
    )
    for path in tmp_path.iterdir():
        with pytest.raises(
            uvula.UvulaError, match=r"--channel one of: 3 \(spans 41.9\), 7 \(spans 0\)\.$"
        ):
            uvula.read_trace(path)
        assert np.array_equal(uvula.read_trace(path, channel=3).points, TRACE), path.name


def test_an_aaa_spline_loses_its_gaps(tmp_path):
    cells = ["s1", "0.0", "swallow", *"**" * 20, *map(str, TRACE[:, :2].ravel()), *"**" * 19]
    (tmp_path / "aaa.tsv").write_text("\t".join(cells) + "\t\n")
    assert np.array_equal(uvula.read_trace(tmp_path / "aaa.tsv").points, TRACE[:, :2])


def test_an_empty_column_of_a_trace_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z\n-20,-11,\n0,3,\n20,-5,\n")
    with pytest.raises(uvula.UvulaError, match="column z holds no numbers"):
        uvula.read_trace(tmp_path / "a.csv")
