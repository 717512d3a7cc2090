"""Regions, and ground-truth files as people write them."""

from pathlib import Path

import numpy as np
import pytest
from got10k.datasets import VOT
from hypothesis import given
from hypothesis import strategies as st
from vot.region import Mask as VotMask
from vot.region.io import parse_region as vot_region

from sotkit import Box, Mask, Polygon, Result, SotkitError
from sotkit.datasets import Labels, Missing
from sotkit.regions import as_region, parse_box, parse_region, read_regions, region_text

CLEAN = [(1.5, 2, 30, 40), (5, 6, 70, 80)]


def read(text):
    Path("truth.txt").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_regions(Path("truth.txt"))


@pytest.mark.parametrize(
    "text",
    [
        "1.5\t2\t30\t40\r\n5\t6\t70\t80\r\n\r\n",
        "\ufeff1.5, 2, 30, 40\n\n5 6  70 80",
        "1,5;2;30;40\n5;6;70;80\n;;;\n",
        '"1,5","2","30","40"\n"5","6","70","80",\n',
        "My labels\nX,Y,Width,Height\n1.5,2,30,40\n5,6,70,80\n",
        "Take 2, left camera\n x , y , w , h \n1.5,2,30,40\n5,6,70,80\n",
        "[1.5, 2, 30, 40]\r[5, 6, 70, 80]",
        "x1,y1,x2,y2\n1.5,2,31.5,42\n5,6,75,86",
        "left top right bottom\n1.5 2 31.5 42\n5 6 75 86",
        "cx,cy,w,h\n16.5,22,30,40\n40,46,70,80",
        "frame,h,w,y,x\n1,40,30,2,1.5\n2,80,70,6,5",
    ],
)
def test_files_as_people_save_them(text):
    assert [each for each in read(text) if each] == CLEAN


def test_points_and_thousands():
    assert read("10,20 50,20 50,80 10,80") == [Polygon([(10, 20), (50, 20), (50, 80), (10, 80)])]
    assert (
        read('"1,046.5",2,30,40')
        == read("1.046,5;2;30;40")
        == read("1\xa0046,5;2;30;40")
        == [(1046.5, 2, 30, 40)]
    )


@pytest.mark.parametrize(
    "row", ["NaN,NaN,NaN,NaN", "0", "0,0,0,0", "m0,0,0,0,0", "900,9,20,20", ",,,", "-1,-1,-1,-1"]
)
def test_every_spelling_of_absence(row):
    Path("truth.txt").write_text(f"1,2,30,40\n{row}\n5,6,70,80\n")
    labels = Labels.read(Path("truth.txt")).within(400, 300)
    assert list(labels) == [(1, 2, 30, 40), Missing.ABSENT, (5, 6, 70, 80)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3,4\n1,2,3", "line 2: 3 numbers"),
        ("1,2,3,4\n\n1,2,three,4", "line 3: not a row of numbers"),
        ("#REF!,2,3,4\n1,2,3,4", "line 1: not a row of numbers"),
        ("1,2,3,4\n1,,3,4", "line 2: some of the row's numbers are missing"),
        ("1,046;2;30;40", "thousands separator or a decimal comma"),
        ("frame,x,y,w,h\n1,1,2,3,4\n3,1,2,3,4", "line 3: every frame needs one row"),
        ("0.1,0.2,0.3,0.4", "scaled to 0..1"),
        ("1,2,3,4".encode("utf-16"), "line 1: not UTF-8"),
    ],
)
def test_ambiguous_files_name_file_and_cause(text, cause):
    Path("truth.txt").write_bytes(text.encode() if isinstance(text, str) else text)
    with pytest.raises(SotkitError, match=f"truth.txt.*{cause}"):
        Labels.read(Path("truth.txt"))


@given(st.tuples(*[st.floats(-1e4, 1e4)] * 4), st.sampled_from([",", ", ", " ", "\t", ";", " ; "]))
def test_any_box_survives_any_separator(box, separator):
    assert parse_box(separator.join(map(repr, box))) == box


def test_polygons_become_the_boxes_that_got10k_makes():
    diamond = np.array([[24, 10, 38, 24, 24, 38, 10, 24]], float)
    assert as_region(diamond[0]).box == pytest.approx(VOT._corner2rect(None, diamond)[0])


@given(st.integers(0, 999))
def test_masks_agree_with_the_toolkits(seed):
    rng = np.random.default_rng(seed)
    pixels = (rng.random((6, 7)) < rng.choice([0.1, 0.6, 1])).astype(np.uint8)
    pixels[3, 3] = 1
    rows, columns = np.nonzero(pixels)
    mask = parse_region(str(VotMask(pixels, (10, 20))))
    assert mask == Mask(pixels, 10, 20) and mask.area == pixels.sum()
    assert mask.box == (10 + columns.min(), 20 + rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
    theirs = vot_region(region_text(mask)).rasterize((0, 0, 29, 29))
    assert (theirs == mask.to_array(30, 30)).all()
    assert mask.bounded(13, 24) == Mask(mask.to_array(24, 13))


def test_a_result_unpacks_as_three_and_its_polygon_turns_with_the_mask():
    diamond = Polygon([(40, 10), (70, 40), (60, 50), (30, 20)])
    result = Result(Box(30, 10, 41, 41), 0.5, False, Mask.from_polygon(diamond, 80, 80))
    _, confidence, lost = result
    assert (confidence, lost) == (0.5, False) and result._replace(lost=True).mask == result.mask
    assert np.allclose(sorted(result.polygon.points), sorted(diamond.points), atol=0.01)
