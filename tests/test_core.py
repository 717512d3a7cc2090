import ast
import math
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, cli, python, refused

import sotkit
from sotkit import Box, Result, SotkitError
from sotkit.checks import CheckedTracker
from sotkit.files import replacing, write_text
from sotkit.registry import find

FRAME = np.zeros((40, 60, 3), np.uint8)
BOX = (10, 10, 20, 20)


@pytest.mark.parametrize(
    ("frame", "box", "cause"),
    [
        (None, BOX, "None"),
        ("frame.jpg", BOX, "not str"),
        (FRAME.astype(complex), BOX, "complex"),
        (FRAME.transpose(2, 0, 1), BOX, "channels last"),
        (FRAME[:0], BOX, "60x0"),
        (np.broadcast_to(np.uint8(0), (90_000, 90_000)), BOX, "16384"),
        (FRAME, (1, 2, 3), "four numbers"),
        (FRAME, "1,2,3,4", "four numbers"),
        (FRAME, (1, 2, math.nan, 4), "not finite"),
        (FRAME, (1, 2, 0, 4), "empty"),
        (FRAME, (60, 2, 5, 4), "outside"),
    ],
)
def test_bad_input_is_named(frame, box, cause):
    with pytest.raises(SotkitError, match=cause):
        sotkit.create("kcf").init(frame, box)


def test_update_needs_init_and_a_steady_frame_size():
    tracker = sotkit.create("kcf")
    with pytest.raises(SotkitError, match="before update"):
        tracker.update(FRAME)
    tracker.init(FRAME, BOX)
    with pytest.raises(SotkitError, match="from 60x40 to 60x30"):
        tracker.update(FRAME[:30])
    assert tracker.update(FRAME).box == BOX


class Scripted(sotkit.Tracker):
    def init(self, frame, box):
        self.kept = frame
        frame[0, 0] = 7

    def update(self, frame):
        return self.answer


@given(st.tuples(*[st.floats()] * 4), st.floats())
def test_whatever_a_plugin_answers_comes_out_valid(box, confidence):
    tracker = CheckedTracker("scripted", Scripted(), None)
    tracker.init(FRAME, BOX)
    tracker.plugin.answer = Result(box, confidence)
    (x, y, w, h), confidence, _ = tracker.update(FRAME)
    assert 1 <= w <= 60 and 1 <= h <= 40 and -w < x < 60 and -h < y < 40 and 0 <= confidence <= 1


def test_a_plugin_may_keep_and_change_its_frames():
    tracker = CheckedTracker("scripted", Scripted(), None)
    tracker.init(FRAME, BOX)
    assert not FRAME.any() and tracker.plugin.kept.any()


def test_overlap():
    assert Box(0, 0, 2, 2).overlap(Box(1, 0, 2, 2)) == pytest.approx(1 / 3)
    assert Box(0, 0, 2, 2).overlap(Box(3, 3, 2, 2)) == 0


def test_mistyped_names_get_the_nearest():
    with pytest.raises(SotkitError, match="Did you mean 'flow2s'"):
        sotkit.create("Flow2")
    with pytest.raises(SotkitError, match="Did you mean 'scale'"):
        sotkit.create("kcf", scael=True)
    with pytest.raises(SotkitError, match="padding = -1"):
        sotkit.create("kcf", padding=-1)
    assert "Did you mean 'track'" in refused("trak")


def test_registry_precedence_and_windows_files(tmp_path, monkeypatch):
    for folder, name in ((".", "here"), ("a", "variable"), ("b", "argument")):
        text = f'[trackers.{name}]\r\nplugin = "kcf"\r\nscale = true\r\n'
        write_text(tmp_path / folder / "registry.toml", "\ufeff" + text)
    assert sotkit.create("here").options.scale
    assert not sotkit.create("here", scale=False).options.scale
    monkeypatch.setenv("SOTKIT_REGISTRY", "a/registry.toml")
    assert {"here", "variable", "argument"} & set(sotkit.names()) == {"variable"}
    assert "argument" in sotkit.names("b/registry.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[trackers.a]\nplugin = "kcf"\nscale = yes', "line 3"),
        ('[tracker.a]\nplugin = "kcf"', "Did you mean 'trackers'"),
        ("[trackers.a]\nscale = true", "plugin ="),
        ('[trackers.a]\nplugin = "kfc"', "Did you mean 'kcf'"),
        ('[trackers.a]\nplugin = "kcf"\nscal = true', "Did you mean 'scale'"),
        ('[trackers.KCF]\nplugin = "kcf"', "is taken"),
        ('[trackers."a; b"]\nplugin = "kcf"', "cannot name"),
        ('[trackers.a]\nplugin = "flow2s"\nweights = "C:\\Users\\w"', "Windows paths"),
        ('[trackers.a]\nplugin = "flow2s"\nweights = "C:\\temp\\new"', "Windows paths"),
    ],
)
def test_registry_mistakes_name_the_file(text, cause):
    Path("registry.toml").write_text(text)
    with pytest.raises(SotkitError, match=rf"registry\.toml.*{cause}"):
        sotkit.create("a")


def test_a_broken_plugin_is_reported_and_takes_no_other_down(tmp_path, plugin_site):
    write_text(tmp_path / "site/bad-1.dist-info/METADATA", "Name: bad\nVersion: 1\n")
    write_text(tmp_path / "site/bad-1.dist-info/entry_points.txt", "[sotkit]\nbad = no_such\n")
    path = os.pathsep.join([str(tmp_path / "site"), str(plugin_site)])
    done = cli("list", env=os.environ | {"PYTHONPATH": path})
    assert "Plugin bad (no_such) failed" in done.stderr
    assert "template-wide" in done.stdout and "flow2s" in done.stdout


def test_a_missing_libgl_names_the_package(tmp_path):
    write_text(tmp_path / "site/cv2.py", "raise ImportError('libGL.so.1: cannot open')")
    said = refused("workspace", "new", env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert "apt-get install libgl1" in said


@pytest.mark.parametrize("arguments", [["list"], ["--help"], ["track", "--help"]])
def test_listing_imports_nothing_heavy(arguments):
    imports = python("-X", "importtime", "-m", "sotkit", *arguments).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded and not loaded & {"numpy", "cv2", "torch", "numba", "onnxruntime"}


def test_list_describes_every_option():
    shown = cli("list", "kcf").stdout
    assert "features = hog  (hog or grey)" in shown
    for name in sotkit.names():
        assert all(description for *_, description in find(name).options().table()), name


def test_a_failed_write_leaves_the_old_file(tmp_path):
    file = tmp_path / "kept"
    file.write_text("old")
    with pytest.raises(SotkitError, match="No space left"), replacing(file) as draft:
        draft.write_text("half")
        Path("/dev/full").write_text("more")
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("folder", ["sotkit", "trackers", "adapters"])
def test_each_folder_imports_only_the_core_and_itself(folder):
    for file in (ROOT / folder).rglob("*.py"):
        depth = len(file.relative_to(ROOT / folder).parts)
        for node in ast.walk(ast.parse(file.read_text())):
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
            assert level <= depth, file
            base = "sotkit" if level and folder == "sotkit" else "." * level
            for alias in node.names:
                name = ".".join(filter(None, [base, module, alias.name])).removeprefix("sotkit.")
                assert not name.startswith(("trackers", "adapters")), file
