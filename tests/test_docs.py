"""The manual's commands and snippets run, and its links and tables are current."""

import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest
from support import (
    ROOT,
    box_rows,
    cli,
    clip,
    python,
    vot,
    write_flat,
    write_got10k,
    write_otb,
    write_rolling_ball,
    write_video,
)

from sotkit.registry import entries

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run.*-->\n)?```(\w+)\n((?s:.*?))```")


def blocks(page):
    return [(kind, code) for skipped, kind, code in BLOCK.findall(page.read_text()) if not skipped]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_commands_and_snippets_run(page, request):
    write_video(Path("clip.mp4"), clip("glide", 25)[0])
    write_otb(Path("data/OTB"), "Bolt")
    write_flat(Path("data/VOT"), "ball")
    write_got10k(Path("data/GOT-10k"), "first")
    write_flat(Path("data/GOT-10k/train"), "second")
    write_otb(Path("data/OTB"), "Deer", "zoom")
    write_rolling_ball(Path("videos/ball.mp4"), 25)
    Path("theirs").mkdir()
    for name, scene in (("Bolt", "glide"), ("Deer", "zoom")):
        Path(f"theirs/{name}.txt").write_text(
            box_rows(box.moved(3, 1) for box in clip(scene, 12)[1])
        )
    if re.search("sam2-window|moth-mask|train label", "".join(code for _, code in blocks(page))):
        request.getfixturevalue("sam")
    if page.name == "paper.md":
        request.getfixturevalue("with_plugins")
    Path("attributes.tsv").write_text("Bolt\tOCC, DEF\nDeer\tFM\n")
    for kind, code in blocks(page):
        if kind == "python":
            python("-c", code)
        elif kind == "toml":
            check_registry(code)
        elif kind == "csv":
            Path("keyframes.csv").write_text(code)
        else:
            for program, *arguments in (
                shlex.split(line, comments=True) for line in code.splitlines()
            ):
                said = {"sotkit": cli, "vot": vot}[program](*arguments)
                assert program != "vot" or re.search("successful|available in", said), said


def check_registry(text):
    if names := tomllib.loads(text).get("trackers"):
        Path("documented.toml").write_text(text)
        assert all(entries("documented.toml")[name].options() for name in names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_option_tables_are_current():
    tables = runpy.run_path(str(ROOT / "ci/option_tables.py"))
    assert tables["PAGE"].read_text() == tables["render"](), "run ci/option_tables.py"
