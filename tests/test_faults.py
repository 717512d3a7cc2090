"""A machine that is read-only, full, busy or killed costs no data and no wrong answer."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT, cli, clip, python, refused, write_otb, write_video

BOX = "44,120,52,60"


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "clip.mp4", clip("glide")[0])


def rows(video, tracker, **options):
    return cli("track", video, "-t", tracker, "-b", BOX, "--stop", 10, **options).stdout


def with_room_for(size):
    """No file can grow past `size`. Writes then fail as they do on a full disk."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def cached_in(folder):
    return {"env": os.environ | {"NUMBA_CACHE_DIR": str(Path(folder).absolute())}}


def test_a_read_only_install_and_home(tmp_path, video, vgg_weights):
    site, home = tmp_path / "locked/site", tmp_path / "locked/home"
    for folder in ("sotkit", "sotkit/trackers", "sotkit/adapters"):
        uncached = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / Path(folder).name, site / folder, ignore=uncached)
    home.mkdir()
    before = sorted(site.parent.rglob("*"))
    environment = os.environ | {"PYTHONPATH": str(site), "HOME": str(home)}
    del environment["XDG_CACHE_HOME"]
    # root ignores permissions, unless it gives that up.
    bound = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override"] * (os.geteuid() == 0)

    def run(*arguments):
        command = [*bound, sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    track = ["-m", "sotkit", "track", video, "-b", BOX, "--stop", 10]
    subprocess.run(["chmod", "-R", "a-w", site.parent], check=True)
    try:
        assert str(site) in run("-c", "import sotkit.trackers as t; print(t.__file__)").stdout
        assert run(*track).stdout == rows(video, "moth")
        said = run(*track, "-t", "mfokcf-vgg", "-s", f"weights={vgg_weights}").stderr
        assert f"Cannot keep vgg16 in {home}" in said and "Traceback" not in said
        assert "permission denied" in run(*track, "-o", home / "boxes.csv").stderr
        assert sorted(site.parent.rglob("*")) == before
    finally:
        subprocess.run(["chmod", "-R", "u+w", site.parent], check=True)


def test_two_processes_fill_one_kernel_cache_and_a_damaged_one_heals(video):
    names = ["mfokcf", "moth"]
    expected = [rows(video, name) for name in names]
    with ThreadPoolExecutor(2) as threads:
        assert [*threads.map(lambda n: rows(video, n, **cached_in("cache")), names)] == expected
    (archive,) = Path("cache").iterdir()
    archive.write_bytes(archive.read_bytes()[:9000] + bytes(900) + archive.read_bytes()[9900:])
    assert rows(video, names[0], **cached_in("cache")) == expected[0]
    assert zipfile.ZipFile(archive).testzip() is None


def test_only_the_newest_archives_of_compiled_code_stay(video):
    Path("cache").mkdir()
    for age in range(12):
        (old := Path(f"cache/compiled-{age}.zip")).touch()
        os.utime(old, (1000 - age,) * 2)
    rows(video, "moth", **cached_in("cache"))
    assert len([*Path("cache").iterdir()]) == 8 and Path("cache/compiled-6.zip").exists()


def test_compiled_code_follows_a_constant_in_another_file(tmp_path):
    for folder in ("sotkit", "sotkit/trackers"):
        uncached = shutil.ignore_patterns("__pycache__", "*.sotkit")
        shutil.copytree(ROOT / Path(folder).name, tmp_path / "site" / folder, ignore=uncached)
    parts = tmp_path / "site/sotkit/trackers/components"
    (parts / "kernel.py").write_text(
        "from ..runtime.jit import compile_once, jit\nfrom .constant import N\n"
        "@jit\ndef kernel(): return N\ncompile_once(0, kernel)\nprint(kernel())"
    )
    environment = cached_in("cache")["env"] | {"PYTHONPATH": "site"}
    for value in ("1", "22"):
        (parts / "constant.py").write_text(f"N = {value}")
        done = python("-m", "sotkit.trackers.components.kernel", env=environment)
        assert done.stdout.strip() == value and list(Path("cache").iterdir())


def test_two_processes_convert_vgg_once(tmp_path, vgg_weights):
    code = f"import sotkit; sotkit.create('mfokcf-vgg', weights={str(vgg_weights)!r})"
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    environment["NUMBA_CACHE_DIR"] = os.environ["XDG_CACHE_HOME"] + "/sotkit"
    with ThreadPoolExecutor(2) as threads:
        said = [*threads.map(lambda _: python("-c", code, env=environment).stderr, range(2))]
    assert sorted("Converting" in each for each in said) == [False, True]


def test_a_full_disk_stops_no_tracker(video):
    assert rows(video, "kcf", **cached_in("cache"), **with_room_for(3000)) == rows(video, "kcf")


def test_a_full_disk_is_named_and_spares_an_older_video(video):
    track = ["track", video, "-t", "kcf", "-b", BOX]
    assert "Cannot write b.csv" in refused(*track, "-o", "b.csv", **with_room_for(1000))
    assert Path("b.csv").read_text().splitlines()[:11] == rows(video, "kcf").splitlines()
    Path("old.mp4").write_text("older")
    assert "Cannot write old.mp4" in refused(*track, "--video", "old.mp4", **with_room_for(9000))
    assert Path("old.mp4").read_text() == "older" and not list(Path().glob(".*"))


def test_an_evaluation_and_a_workspace_go_on_once_there_is_room():
    write_otb(Path("data"), "Bolt")
    assert "File too large" in refused("eval", "data", "kcf", **with_room_for(4000))
    assert "Success AUC" in cli("eval", "data", "kcf").stdout
    create = ["workspace", "new", "--sequences", "data"]
    assert "File too large" in refused(*create, **with_room_for(100))
    assert "is ready" in cli(*create).stdout


def test_a_kill_keeps_whole_rows_and_an_older_video(video):
    long = write_video(Path("long.mp4"), clip("glide")[0] * 20)
    table, older = Path("boxes.csv"), Path(shutil.copy(video, "older.mp4"))
    command = [sys.executable, "-m", "sotkit", "track", long, "-b", BOX, "-o", table]
    with subprocess.Popen([*command, "--video", older], stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not (table.exists() and table.stat().st_size > 2000):
            time.sleep(0.005)
        run.kill()
    assert run.returncode == -signal.SIGKILL
    assert all(line.count(",") == 9 for line in table.read_text().splitlines())
    assert older.read_bytes() == video.read_bytes()
