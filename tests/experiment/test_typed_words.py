"""Words and names of an experiment file reach the user's code as they were typed."""

import json
from typing import Any

import pytest

import optlearn
from optlearn.base.errors import InputError
from optlearn.core.registry import PROBLEMS
from optlearn.experiment.manifest import manifest_of
from optlearn.experiment.problems import build_problem
from tests.lab import invoke

SCRIPT = 'printf "%s " "$@" > words; cat > input; echo 1'


def pair(lab, entry, *overrides):
    lab.config.write_text(f"problems: [{entry}]\noptimizers: random\n")
    return lab.grid(*overrides).pairs[0]


def command(words, variables, more=""):
    run = f"[sh, -c, '{SCRIPT}', sh, {words}]"
    return f"{{name: command, label: p, run: {run}, variables: {{{variables}}}{more}}}"


def first_call(lab, entry, *overrides):
    """The program's arguments and its standard input, at the start or else the lowest design."""
    problem = build_problem(pair(lab, entry, *overrides).problem)
    problem.value(problem.bounds[:, 0] if problem.space.start is None else problem.space.start)
    words, given = ((lab.config.parent / name).read_text() for name in ("words", "input"))
    return words.split(), json.loads(given)


def test_the_words_of_run(lab):
    words = ["007", "3.10", "1e3", "+5", ".5", "1_000", "-0", "True", "NULL", "~", "1e999", "null"]
    assert first_call(lab, command(", ".join(words), "x: [0, 1]"))[0] == words


@pytest.mark.parametrize(
    ("word", "as_json"),
    [("007", "007"), ("3.10", 3.1), ("3.1", 3.1), ("1e-3", 0.001), ("True", True), ("7", 7)],
)
def test_a_choice_and_a_fixed_value(lab, word, as_json):
    variables = f"a: {{choices: [3.10, 1e-3, 3.1, True, 007, 7]}}, b: {word}, x: [1e0, 2]"
    entry = command('"{a}", "-b={b}", "{x}"', variables, f", start: {{a: {word}, x: 1.50}}")
    expected = [word, f"-b={word}", "1.5"], {"a": as_json, "b": as_json, "x": 1.5}
    assert repr(first_call(lab, entry)) == repr(expected)


def test_an_ordered_value(lab):
    entry = command("{a}", "a: {values: [1.50, 1e3]}", ", start: {a: 1000}")
    assert first_call(lab, entry) == (["1e3"], {"a": 1000})


def test_a_start_may_spell_a_choice_otherwise(lab):
    entry = command("{a}", "a: {choices: [1e-2, 1e-3]}", ", start: {a: 0.001}")
    assert first_call(lab, entry)[0] == ["1e-3"]


def test_a_spelling_redoes_the_runs_only_if_the_program_sees_it(lab):
    def keys(words, choice):
        variables = f"a: {{choices: [{choice}, 2]}}, x: {{low: {choice}, high: 9}}"
        key = pair(lab, command(words, variables)).key
        return key, manifest_of(lab.grid())["problems"]["p"]["facts"]["journal"]

    assert keys("{x}", "1.50") == keys("{x}", "1.5")
    (run, journal), (other_run, other_journal) = keys("{a}", "1.50"), keys("{a}", "1.5")
    assert run != other_run
    assert journal == other_journal  # the calls with a = 2 still hold
    orders = [command("{a}", f"a: {{choices: {each}}}") for each in ("[3.1, 3.10]", "[3.10, 3.1]")]
    assert len({pair(lab, entry).key for entry in orders}) == 2


def test_variables_keep_their_names(lab):
    variables = "d: [1, 2], D: [3, 4], a_b: 5, ab: 6, tune: 7, baseline: 0.5, budget_per_dim: 8"
    entry = command("{d}, {D}", variables, ", constraints: {t: {max: 1}, T: {max: 2}}")
    entry = entry.replace("echo 1", """echo {\\"t\\": 0, \\"T\\": 0, \\"f\\": 1}""")
    edits = "D=[3.5, 4]", "AB=010", "budget=9", "note=1"
    overrides = [f"problems.p.variables.{edit}" for edit in edits]
    words, given = first_call(lab, entry, *overrides)
    assert words == ["1.0", "3.5"]
    assert given == {
        **{"d": 1, "D": 3.5, "a_b": 5, "ab": 6, "AB": "010", "tune": 7, "baseline": 0.5},
        **{"budget_per_dim": 8, "budget": 9, "note": 1},
    }


def test_a_plug_in_s_settings_are_read_by_their_types(lab):
    @optlearn.register_problem("pipe")
    def pipe(d: int, D: int = 0, mesh: str = "", tag: str | None = "", other: Any = 0):
        return optlearn.from_function(sum, [(0, 1)])

    try:
        entry = "{name: pipe, d: 010, Mesh: 1, tag: ~, other: [[1e3, True]]}"
        spec = pair(lab, entry, "problems.pipe.D=2", "problems.pipe.mesh=1.10").problem
    finally:
        PROBLEMS.remove("pipe")
    expected = {"d": 10, "D": 2, "mesh": "1.10", "tag": None, "other": [1000.0, True]}
    assert repr(spec.settings) == repr(expected)


def test_the_folder_that_a_program_starts_from_is_no_setting(lab):
    entry = "{name: command, run: [echo, 1], variables: {x: [0, 1]}}"
    assert pair(lab, entry).problem.settings["root"] == lab.root
    with pytest.raises(InputError, match=r"unknown setting.* 'root'.*folder\.$"):
        pair(lab, entry, "problems.command.root=/")
    assert "root" not in invoke("list", "problems").output.split()
