from pathlib import Path

import numpy as np
import pytest
from got10k.datasets import VOT
from hypothesis import given
from hypothesis import strategies as st
from vot.region import Mask

from sotkit import SotkitError
from sotkit.adapters.shapes import to_box
from sotkit.regions import parse_box, read_regions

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
        "[1.5, 2, 30, 40]\r[5, 6, 70, 80]",
    ],
)
def test_files_as_people_save_them(text):
    assert read(text) == CLEAN


def test_nan_rows_keep_their_place():
    rows = read("1,2,3,4\nNaN,NaN,NaN,NaN\n0\n5,6,7,8")
    assert np.isnan(rows[1:3]).all() and rows[3] == (5, 6, 7, 8)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3,4\n1,2,3", "line 2: 3 numbers"),
        ("1,2,3,4\n\n1,2,three,4", "line 3: not a row of numbers"),
        ("#REF!,2,3,4\n1,2,3,4", "line 1: not a row of numbers"),
        ("x1,y1,x2,y2\n1,2,3,4", "line 1: the columns must be"),
        ("nan,nan,nan,nan\n1,2,3,4", "line 1: the first row"),
        ("1,2,3,4".encode("utf-16"), "line 1: not UTF-8"),
    ],
)
def test_ambiguous_files_name_file_and_line(text, cause):
    with pytest.raises(SotkitError, match=f"truth.txt, {cause}"):
        read(text)


@given(st.tuples(*[st.floats(-1e4, 1e4)] * 4), st.sampled_from([",", ", ", " ", "\t", ";", " ; "]))
def test_any_box_survives_any_separator(box, separator):
    assert parse_box(separator.join(map(repr, box))) == box


def test_polygons_become_the_boxes_that_got10k_makes():
    diamond = np.array([[24, 10, 38, 24, 24, 38, 10, 24]], float)
    assert to_box(diamond[0]) == pytest.approx(VOT._corner2rect(None, diamond)[0])


@given(st.integers(0, 999))
def test_masks_become_their_tight_box(seed):
    rng = np.random.default_rng(seed)
    pixels = (rng.random((6, 7)) < rng.choice([0.1, 0.6])).astype(np.uint8)
    pixels[3, 3] = 1
    rows, columns = np.nonzero(pixels)
    tight = (10 + columns.min(), 20 + rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
    assert to_box(str(Mask(pixels, (10, 20)))) == tight
