"""optlearn replaces only what it wrote."""

import os
import shutil
from pathlib import Path

import pytest

from optlearn.base.errors import InputError
from optlearn.report import output as output_module
from optlearn.report.output import rewriting
from optlearn.store.folder import set_aside

OLD_RUNS = Path(__file__).parents[1] / "store/stores/format_1/runs.csv"


def write(folder, files):
    with rewriting(folder) as output:
        for name, text in files.items():
            output.text(name, text)


def texts(folder):
    paths = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


@pytest.mark.parametrize("was_ours", [False, True], ids=["the user's own", "edited"])
def test_a_users_file_is_refused_by_name_and_nothing_changes(tmp_path, was_ours):
    write(tmp_path, {"a.csv": "1", "old.csv": "1"} | ({"paper.tex": "1"} if was_ours else {}))
    (tmp_path / "paper.tex").write_text("mine")
    for _ in range(2):
        with pytest.raises(InputError, match=r"would replace \S*paper.tex, which"):
            write(tmp_path, {"a.csv": "2", "paper.tex": "2"})
    assert texts(tmp_path) == {"a.csv": "1", "old.csv": "1", "paper.tex": "mine"}
    (tmp_path / "paper.tex").unlink()
    write(tmp_path, {"a.csv": "2", "paper.tex": "2"})
    assert texts(tmp_path) == {"a.csv": "2", "paper.tex": "2"}


def test_an_edited_file_outlives_the_table_that_it_came_from(tmp_path):
    write(tmp_path, {"tables/a.tex": "a", "tables/b.tex": "b"})
    (tmp_path / "tables/a.tex").write_text("polished")
    write(tmp_path, {"c": "c"})
    assert texts(tmp_path) == {"tables/a.tex": "polished", "c": "c"}


def test_a_copy_with_other_line_ends_is_still_ours(tmp_path):
    write(tmp_path / "here", {"a.csv": "1\n"})
    copy = shutil.copytree(tmp_path / "here", tmp_path / "there", copy_function=shutil.copyfile)
    (copy / "a.csv").write_bytes(b"1\r\n")
    write(copy, {"a.csv": "2\n"})
    assert texts(copy) == {"a.csv": "2\n"}


def test_files_are_still_ours_after_an_interrupted_save(tmp_path, monkeypatch):
    write(tmp_path, {"a": "a1", "b": "b1"})
    once = iter([output_module.replacing])
    with monkeypatch.context() as patch:
        patch.setattr(output_module, "replacing", lambda path: next(once, None)(path))
        with pytest.raises(TypeError):
            write(tmp_path, {"a": "a2", "b": "b2"})
    assert sorted(text[1] for text in texts(tmp_path).values()) == ["1", "2"]
    write(tmp_path, {"a": "a3", "b": "b3"})
    assert texts(tmp_path) == {"a": "a3", "b": "b3"}


def test_an_earlier_releases_folder_is_rewritten_but_for_a_later_edit(tmp_path):
    shutil.copy(OLD_RUNS, tmp_path)
    (tmp_path / "index.html").write_bytes("<title>results · optlearn</title>".encode())
    for name in ("a.pdf", "paper.tex"):
        (tmp_path / name).write_text(name)
    (tmp_path / ".written").write_text("a.pdf\tkey 5:123\npaper.tex")
    next_day = (tmp_path / ".written").stat().st_mtime + 86_400
    os.utime(tmp_path / "paper.tex", (next_day, next_day))
    new = dict.fromkeys(["runs.csv", "index.html", "a.pdf"], "new")
    with pytest.raises(InputError, match=r"would replace \S*paper.tex, which"):
        write(tmp_path, new | {"paper.tex": "new"})
    write(tmp_path, new)
    assert texts(tmp_path) == new | {"paper.tex": "paper.tex"}


def test_starting_afresh_moves_only_our_files(tmp_path):
    write(tmp_path, {"tables/a.csv": "ours"})
    write(tmp_path / "export/csv", {"points.csv": "ours"})
    for name in ("tables/mine.csv", "paper.tex"):
        (tmp_path / name).write_text("mine")
    set_aside(tmp_path)
    assert texts(tmp_path) == {
        "earlier/1/tables/a.csv": "ours",
        "earlier/1/export/csv/points.csv": "ours",
        "tables/mine.csv": "mine",
        "paper.tex": "mine",
    }
