import base64
import re

import numpy as np
import pandas as pd
import pytest

from optlearn.report import write
from optlearn.report.build import write_index
from tests.report.samples import AWKWARD, of_every_kind, on_cec

SPREAD = np.arange(1.0, 11)


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_labels_stay_text_in_the_page_and_spreadsheets(tmp_path):
    report = write(of_every_kind([*AWKWARD, "<script>"]), tmp_path, figures=False)
    page = report.page.read_text("utf-8")
    assert "<td>&lt;b&gt;" in page
    assert "<script" not in page
    assert "1 failed with ValueError: &lt;i&gt;broken&lt;/i&gt;" in page
    assert "made up" in page
    assert "'=1+1" in set(pd.read_csv(tmp_path / "tables/cec_summary.csv")["optimizer"])
    assert max(map(len, report.summary.splitlines()[:-3])) <= 100


def test_stale_files_go_and_the_users_stay(tmp_path):
    folder = tmp_path / "experiment"
    write(on_cec({"a": SPREAD, "b": SPREAD}, functions=(1, 3)), folder, figures=False)
    for name in ("tables/mine.csv", "../outside.txt"):
        (folder / name).write_text("kept")
    with (folder / ".written").open("a") as manifest:
        manifest.write("\n../outside.txt")
    before = files(tmp_path)
    write(on_cec({"a": SPREAD}, functions=(1, 3)), folder, figures=False)
    contests = ("mean_ranks", "friedman", "u_score", "effect_sizes")
    gone = {f"experiment/tables/{name}.{kind}" for name in contests for kind in ("csv", "tex")}
    assert before - files(tmp_path) == gone


@pytest.mark.parametrize("kept", [0, 2], ids=["no runs", "all failed"])
def test_a_report_without_results_says_so(tmp_path, kept):
    results = on_cec({"a": [np.nan], "b": [np.nan]})
    results.runs = results.runs.iloc[:kept]
    report = write(results, tmp_path)
    assert (
        report.notes == [["Unfinished: 0 of 2 runs are stored."], ["2 of 2 runs failed."]][kept > 0]
    )
    assert not report.verdicts


def test_the_page_holds_its_figures_and_files_repeat_exactly(tmp_path):
    contents = []
    for folder in (tmp_path / "one" / "x", tmp_path / "two" / "x"):
        results = on_cec({"$^$": SPREAD, "_b": SPREAD + 1})
        page = write(results, folder).page.read_text("utf-8")
        contents.append(
            {name: (folder / name).read_bytes() for name in files(folder) - {".written"}}
        )
    assert contents[0] == contents[1]
    embedded = {base64.b64decode(each) for each in re.findall('src="data:[^,]*,([^"]*)', page)}
    assert embedded == {content for name, content in contents[0].items() if name.endswith(".png")}
    assert len(embedded) == 2
    assert not re.search("https?:|//.*\\.(js|css)", page)
    links = set(re.findall('href="([^#"]+)"', page))
    assert links <= set(contents[0])


def test_the_index_links_each_report(tmp_path):
    names = ["plain", "R&D #1"]
    reports = [write(on_cec({"a": [1], "b": [2]}), tmp_path / n, figures=False) for n in names]
    page = write_index(tmp_path, reports).read_text("utf-8")
    assert '<a href="R%26D%20%231/report.html">R&amp;D #1</a>' in page
    assert page.count("a ranks 1st of 2") == 2
