import socket

import pytest


@pytest.fixture
def client(connect, video):
    return connect(video)


def test_every_path_needs_the_token(client):
    assert client.http.get("/token/").status_code == 200
    for path in ("/", "/other/", "/tokens/", "/static/icon.svg", "/api/0/sound.wav", "/é/"):
        assert client.http.get(path).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),  # An SSH tunnel.
        ({"host": "studio.test:8745"}, 403),
        ({"host": "localhost.studio.test"}, 403),
        ({"origin": "http://studio.test"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_host_and_origin_must_be_our_own(client, headers, status):
    assert client.http.post("/token/api/recordings", json={}, headers=headers).status_code == status


def test_only_the_pages_own_files_are_served(client, video):
    assert client.http.get("/token/static/icon.svg").status_code == 200
    for path in ("static/%2e%2e/server.py", f"static/{video}", "s1.mp4", "api/1/sound.wav"):
        assert client.http.get(f"/token/{path}").status_code == 404


def test_replies_are_never_cached_or_framed(client):
    headers = client.http.get("/token/").headers
    assert headers["cache-control"] == "no-store"
    assert "default-src 'self'" in headers["content-security-policy"]


@pytest.mark.parametrize(
    "fields",
    [
        {"frame": 90, "edit": None, "unusable": True, "seen": ""},
        {"frame": -1, "edit": None, "unusable": True, "seen": ""},
        {"frame": 1, "edit": [1, 2], "seen": ""},
        {"frame": 1, "edit": [None] * 248, "seen": ""},
        {"frame": 1},
    ],
)
def test_a_malformed_edit_writes_nothing(client, video, fields):
    client.finished()
    assert client.post("0/correct", **fields).status_code == 400
    assert not video.with_suffix(".labels.csv").exists()


def test_a_taken_port_is_named(command, video):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, error = command("studio", video, "--port", port)
    assert status == 1 and f"Port {port} is in use" in error


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("none.mp4", [], "does not exist"),
        ("s1.nc", [], "--tracks s1.nc"),
        ("s1.TextGrid", [], "is a textgrid file"),
        (".", [], "uvula run"),
        ("s1.mp4", ["--unit", "cm"], "--unit does not apply"),
        ("s1.mp4", ["--pixel-mm", "0"], "must be a positive number"),
    ],
)
def test_bad_input_is_refused_before_serving(command, video, name, options, message):
    status, _, error = command("studio", video.parent / name, *options)
    assert status == 1 and message in error
