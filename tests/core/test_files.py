import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optlearn.core.files import replacing
from optlearn.core.safe_text import file_stem, write_csv


def test_a_write_that_fails_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")

    def write():
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise OSError("full")

    with pytest.raises(OSError, match="full"):
        write()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_formula_stays_text_and_numbers_stay_whole(tmp_path):
    write_csv(pd.DataFrame({"=a": ["=1+1", "-", "-2e-3"], "b": 0.1 + 0.2}), tmp_path / "t.csv")
    rows = [f"{text},0.30000000000000004" for text in ("'=1+1", "-", "-2e-3")]
    assert (tmp_path / "t.csv").read_text().splitlines() == ["'=a,b", *rows]


@given(st.lists(st.text(), unique=True))
def test_labels_get_safe_and_distinct_file_names(labels):
    stems = list(map(file_stem, labels))
    assert len(set(stems)) == len(labels)
    assert all(re.fullmatch(r"\w[\w-]{0,90}", stem, re.ASCII) for stem in stems)


@pytest.mark.parametrize("label", ["_mine", "__", "-x", "a_" * 200])
def test_a_file_stem_is_short_and_is_never_taken_for_an_option(label):
    stem = file_stem(label, allow_underscore=False)
    assert (stem[0] != "-", "_" in stem, len(stem) < 90) == (True, False, True)
