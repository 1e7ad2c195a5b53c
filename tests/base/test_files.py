import os
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optlearn.base.errors import InputError
from optlearn.base.files import checked_output, replacing
from optlearn.base.safe_text import file_stem, write_csv


def test_a_write_that_fails_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")

    def write():
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise OSError("full")

    with pytest.raises(OSError, match="full"):
        write()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def write_new(path, inputs=()):
    path = checked_output(path, inputs, "ours", lambda each: each.read_text() == "ours")
    with replacing(path) as temporary:
        temporary.write_text("new")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode_and_its_draft_is_private(tmp_path, mode):
    (path := tmp_path / "table.csv").touch()
    path.chmod(mode)
    with replacing(path) as temporary:
        temporary.write_text("new")
        assert temporary.stat().st_mode & 0o777 == 0o600
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)


@pytest.mark.parametrize("former", ["ours", "", None])
def test_a_link_is_followed_only_if_the_user_named_it(tmp_path, former):
    (link := tmp_path / "link").symlink_to("real")
    if former is not None:
        (tmp_path / "real").write_text(former)
    with pytest.raises(InputError, match="link is a link"), replacing(link):
        pass
    write_new(link)
    assert (link.is_symlink(), (tmp_path / "real").read_text()) == (True, "new")


@pytest.mark.parametrize(
    ("text", "mode", "input_name", "message"),
    [
        ("theirs", 0o644, "other", "is not ours"),
        ("ours", 0o444, "other", "read-only"),
        ("ours", 0o644, "same", "one of the inputs"),
    ],
)
def test_a_file_that_would_be_missed_is_kept(tmp_path, text, mode, input_name, message):
    (path := tmp_path / "file").write_text(text)
    path.chmod(mode)
    (tmp_path / "same").hardlink_to(path)
    with pytest.raises(InputError, match=message):
        write_new(path, [tmp_path / input_name])
    assert path.read_text() == text


def test_a_pipe_is_written_into(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_new(pipe)
        assert (reader.read(), pipe.is_fifo()) == ("new", True)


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
