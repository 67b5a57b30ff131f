"""The benchmarks replace their own figures in docs/performance, and nothing else."""

import sys

import pytest
from support import ROOT

sys.path.insert(0, str(ROOT))
from bench.page import PageError, Region

START, END = "<!-- generated: speed -->", "<!-- end of speed -->"


@pytest.fixture
def page(tmp_path):
    path = tmp_path / "page.md"
    path.write_text(f"Before.\n\n{START}\n\nNo figures yet.\n\n{END}\n\nAfter.\n")
    return path


def test_a_run_replaces_only_the_section_of_its_kind(page):
    region = Region(page, "speed")
    region.write("avx512", {"CPU": "old"}, "#### Models", "1")
    region.write("avx512vnni", {"CPU": "other"}, "2")
    region.write("avx512", {"CPU": "<new>"}, r"\3")
    assert page.read_text() == (
        f"Before.\n\n{START}\n\n### avx512\n\n- CPU:  new \n\n\\3\n\n"
        f"### avx512vnni\n\n- CPU: other\n\n2\n\n{END}\n\nAfter.\n"
    )


@pytest.mark.parametrize("text", ["", START, END + START, START + END + START + END])
def test_a_page_without_one_whole_region_is_refused(page, text):
    page.write_text(text)
    with pytest.raises(PageError, match="generated: speed"):
        Region(page, "speed")
