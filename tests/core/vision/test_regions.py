import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hypersinh.vision.regions import Region

ACROSS = Image.fromarray(np.tile(np.arange(200, dtype=np.uint8), (200, 1)))
regions = st.builds(Region, st.floats(-60, 260), st.floats(-60, 260), st.floats(1, 500), st.floats(-3, 3))


def test_steps_follow_the_regions_own_edges():
    assert Region(50, 50, 20).moved(0.5, 0, math.log(2)) == pytest.approx((60, 50, 40, 0))
    assert Region(50, 50, 20, math.pi / 2).moved(0.5, 0, turn=1) == pytest.approx((50, 60, 20, math.pi / 2 + 1))


def test_a_box_is_cut_off_at_the_edges():
    assert Region(10, 90, 40).box(200, 100) == (0, 70, 30, 30)


def test_an_upright_region_cuts_the_very_pixels():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (60, 60), np.uint8))
    assert Region(30, 20, 16).cut(noise, 16, 16).tobytes() == noise.crop((22, 12, 38, 28)).tobytes()


def test_fine_detail_is_averaged_and_not_sampled():
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (400, 200)))
    assert np.ptp(Region(200, 200, 230, 0.3).cut(stripes, 24, 24)) < 20


@given(st.floats(70, 130), st.floats(20, 90), st.floats(-3, 3))
def test_a_cut_shows_what_lies_under_the_frame(x, side, tilt):
    region, steps = Region(x, 100, side, tilt), (np.arange(8) + 0.5) / 8 - 0.5
    expected = [[region.moved(right, down).x - 0.5 for right in steps] for down in steps]
    assert np.abs(np.asarray(region.cut(ACROSS, 8, 8)) - np.array(expected))[1:-1, 1:-1].max() < 2


@given(regions, st.integers(1, 200), st.integers(1, 200))
def test_any_region_gives_a_box_inside_and_a_cut_without_holes(region, width, height):
    x, y, box_width, box_height = region.box(width, height)
    assert 0 <= x < x + box_width <= width
    assert 0 <= y < y + box_height <= height
    assert region.cut(Image.new("L", (width, height), 90), 12, 12).getextrema() == (90, 90)
