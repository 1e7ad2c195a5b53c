"""The problem `command`, called in this process. Its programs are in sh, which starts at once."""

import json
import math
import sys

import numpy as np
import psutil
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import optlearn
from optlearn import InputError
from optlearn.core.journal import Journal
from optlearn.problems.command.arguments import Arguments
from optlearn.problems.command.outputs import read_line
from tests.lab import are_gone, wait_until

X = {"x": {"low": 0, "high": 1}}


class Kept(Journal):
    def __init__(self):
        self.calls = []

    def write(self, calls):
        self.calls += calls
        return []


def command(folder, script, *arguments, variables=X, **settings):
    run = ["sh", "-c", script, "sh", *arguments]
    problem = optlearn.problem("command", run=run, variables=variables, root=folder, **settings)
    problem.journal = Kept()
    return problem


def one_call(folder, script, *arguments, **settings):
    problem = command(folder, script, *arguments, **settings)
    problem.value([0.5] * problem.dim)
    [call] = problem.journal.calls
    return call


@settings(max_examples=10)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
@example("a b; touch pwned $(id) `id` 'q' \"{x}\" *\n--flag")
def test_a_value_stays_one_argument_and_comes_as_json_too(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("arguments")
    script = 'printf %s "$1" > argument; cat > input; echo $#'
    call = one_call(folder, script, "{word}", variables=X | {"word": {"choices": [text]}})
    assert call.value == 1
    assert (folder / "argument").read_bytes().decode() == text
    assert json.loads((folder / "input").read_text()) == {"x": 0.5, "word": text}
    assert {path.name for path in folder.iterdir()} == {"argument", "input"}


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers())
def test_numbers_keep_every_digit_and_other_braces_stay(real, whole):
    words = ["sim", "--x={x}", "{n}", "{{x}}", '{"a": {"b": 1}}', "{print $1}", "{on}"]
    filled = Arguments(words, dict.fromkeys(["x", "n", "on"])).filled(
        {"x": real, "n": whole, "on": True}
    )
    assert float(filled[1].removeprefix("--x=")) == real
    assert filled[2:] == [str(whole), "{x}", *words[4:6], "true"]


@pytest.mark.parametrize(
    "printed",
    [
        r"1500\n",
        r"step 1\nstep 2\n  1.5e3  \n\n",
        r"\357\273\2771500\r\n",
        r"10%%\r100%%\r1500",
        r"caf\351\n1.5D+03\n",
        r'{"mass": 1500}\n',
        r'{"mass": "1500"}',
    ],
)
def test_the_last_line_is_read_as_programs_print_it(tmp_path, printed):
    assert one_call(tmp_path, 'printf "$1"', printed).value == 1500


@pytest.mark.parametrize(
    ("word", "number"),
    [
        *[("0.1234-100", 0.1234e-100), ("-0.5+101", -0.5e101), ("1.5D+02", 150), ("1d2", 100)],
        *[("1.5Q-02", 0.015), (".5", 0.5), ("-.5E+01", -5), ("5.", 5), ("+1", 1), ("007", 7)],
    ],
)
def test_fortran_s_numbers_are_read_alone_and_by_name(word, number):
    assert read_line(word, "f") == {"f": number}
    line = '{"f":  %s , "1d2": "a \\" .5", "all": [%s], "n": 3, "wide": ****, "lost": -nan}'
    outputs = read_line(line % (word, word), "f")
    assert np.isnan([outputs.pop("wide"), outputs.pop("lost")]).all()
    assert outputs == {"f": number, "1d2": 'a " .5', "all": [number], "n": 3}
    assert type(outputs["n"]) is int


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 1; echo no licence >&2; exit 3", "exit code 3. Its error output ends:\nno licence"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("true", "printed nothing"),
        ("echo 1,5", "neither a number nor a JSON object: '1,5'"),
        ("echo 2024-100", "neither a number"),
        ("""echo '{"mass": false}'""", "'mass' is false, not a number"),
        ("echo nan", "not a finite number"),
        ("""echo '{"mass": null}'""", "not a finite number"),
        ("""echo '{"error": "diverged"}'""", "unknown output 'mass'"),
        ("yes", "printed over 1 MB"),
        ("yes | head -c 9000 >&2; echo end >&2; false", "y\nend"),
    ],
)
def test_a_bad_call_is_recorded_with_its_cause(tmp_path, monkeypatch, script, cause):
    monkeypatch.setattr("optlearn.problems.command.program.MAX_OUTPUT_BYTES", 2**20)
    call = one_call(tmp_path, script, objective="mass")
    assert (call.status, call.value) == ("failed", None)
    assert cause in call.message
    assert len(call.message) < 2100


def test_a_timeout_kills_children_orphans_and_those_in_a_session_of_their_own(tmp_path):
    script = (
        "sleep 60 & echo $! > pids; (sleep 60 & echo $! >> pids); "
        'if [ -x "$(command -v setsid)" ]; then setsid sleep 60 & echo $! >> pids; fi; '
        "echo meshing >&2; wait"
    )
    call = one_call(tmp_path, script, timeout=1)
    assert (call.status, call.seconds) == ("timeout", 1)
    assert call.message.endswith("meshing")
    pids = list(map(int, (tmp_path / "pids").read_text().split()))
    assert len(pids) >= 2
    wait_until(lambda: are_gone(psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)), 10)


@pytest.mark.skipif(sys.platform == "darwin", reason="it hides the environment of `sleep`")
def test_a_timeout_kills_a_solver_that_detached_itself_and_no_other_call_s(tmp_path):
    detach = (
        "import subprocess; print(subprocess.Popen(['sleep', '60'], start_new_session=True).pid)"
    )
    script = '"$1" -S -c "$2" > pid; sleep "$3"; echo 1'
    solvers = []
    for seconds, timeout in (("0", 60), ("60", 1)):
        one_call(tmp_path, script, sys.executable, detach, seconds, timeout=timeout)
        solvers.append(int((tmp_path / "pid").read_text()))
    spared = psutil.Process(solvers[0])
    try:
        wait_until(lambda: are_gone(map(psutil.Process, filter(psutil.pid_exists, solvers[1:]))), 9)
        assert spared.status() != psutil.STATUS_ZOMBIE
    finally:
        spared.kill()


def test_at_a_timeout_a_solver_may_tidy_up_and_is_killed_if_it_will_not(tmp_path, monkeypatch):
    monkeypatch.setattr("optlearn.problems.command.program.GRACE_SECONDS", 1.0)
    polite = "(trap 'sleep 0.1; touch returned; exit' TERM; sleep 60 & wait) &"
    deaf = "(trap '' TERM; sleep 60) & echo $! > pid; wait"
    assert one_call(tmp_path, polite + deaf, timeout=0.5).status == "timeout"
    assert (tmp_path / "returned").exists()
    pids = [int((tmp_path / "pid").read_text())]
    wait_until(lambda: are_gone(map(psutil.Process, filter(psutil.pid_exists, pids))), 10)


@settings(max_examples=10, deadline=None)
@given(st.lists(st.binary().filter(lambda part: b"{x}" not in part), min_size=2, max_size=4))
@example([b"\xef\xbb\xbf.param a={", b"*2} {other} {{", b"}} {x:3d} { x }\r\ncaf\xe9\r"])
def test_a_template_is_copied_byte_for_byte_but_for_its_names(tmp_path_factory, parts):
    folder, parts = tmp_path_factory.mktemp("template"), [b"*" + parts[0], *parts[1:]]
    (folder / "deck").write_bytes(b"{x}".join(parts))
    one_call(folder, 'cp "$1" filled; echo 1', "{dir}/deck", templates=["deck"])
    assert (folder / "filled").read_bytes() == b"0.5".join(parts)


def test_a_folder_of_templates_keeps_its_layout_modes_and_wide_characters(tmp_path):
    (tmp_path / "case/system").mkdir(parents=True)
    (tmp_path / "case/system/wide").write_bytes("µ={x}\r\n".encode("utf-16"))
    (tmp_path / "case/system/go").write_text("#!/bin/sh\ncp {dir}/system/wide .; echo {x}")
    (tmp_path / "case/system/go").chmod(0o755)
    assert one_call(tmp_path, '"$1"', "{dir}/system/go", templates=["case/system"]).value == 0.5
    assert (tmp_path / "wide").read_bytes() == "µ=0.5\r\n".encode("utf-16")


def test_patterns_find_the_last_match_in_what_is_printed_or_written(tmp_path):
    script = r"""printf 'f = 9\r\ncaf\351\r\nf = 1.5D+01\r\nend\n'; echo 'mesh: fine' >&2
        printf 'g 3\r\n' > "$1/out" """
    outputs = {"f": r"^f = (\S+)$", "mesh": r"mesh: (.*)", "g": {"file": "out", "pattern": r"\d$"}}
    call = one_call(tmp_path, script, "{dir}", outputs=outputs, objective="f")
    assert (call.value, call.outputs) == (15, {"f": 15, "mesh": "fine", "g": 3})


@pytest.mark.parametrize("parallel", [1, 3])
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"objective": "mas"}, "Did you mean 'mass'"),
        ({"outputs": {"f": r"weight: (\S+)"}}, r"(?s)no output 'f'.*matches nothing.*\"mass\": 1"),
        ({"outputs": {"f": r"\d", "g": "size"}, "objective": "f"}, "no output 'g'"),
        ({"outputs": {"f": {"file": "out", "pattern": "1"}}}, "no out in {dir}, which has log"),
        ({"outputs": {"f": r"start (\S+)"}}, "nothing in the last"),
    ],
)
def test_a_misspelt_output_is_named_after_the_first_call(
    tmp_path, monkeypatch, settings, cause, parallel
):
    monkeypatch.setattr("optlearn.problems.command.outputs.MAX_SEARCHED_BYTES", 20)
    script = """touch "$1/log"; echo start 1; echo mesh; echo '{"mass": 1}'"""
    problem = command(tmp_path, script, "{dir}", parallel=parallel, **settings)
    with pytest.raises(InputError, match=cause):
        optlearn.minimize(problem, "de", budget=100)
    assert len(problem.journal.calls) <= parallel


def test_each_call_has_an_empty_folder_of_its_own(tmp_path):
    problem = command(tmp_path, 'echo "$1" >> folders; ls "$1" | wc -l; touch "$1/mesh"', "{dir}")
    assert problem.value([[0.1], [0.2]]).tolist() == [0, 0]
    folders = set((tmp_path / "folders").read_text().split())
    assert len(folders) == 2
    assert not any((tmp_path / folder).exists() for folder in folders)


def test_parallel_calls_are_in_flight_together(tmp_path):
    meet = 'touch "at$1"; until [ $(ls | wc -l) = 4 ]; do sleep 0.02; done; echo $1'
    problem = command(tmp_path, meet, "{x}", parallel=4, timeout=20)
    assert problem.value([[0.4], [0.1], [0.3], [0.2]]).tolist() == [0.4, 0.1, 0.3, 0.2]


@pytest.mark.parametrize(
    ("limits", "violation"),
    [
        ({"max": 250}, 50),
        ({"min": 310}, 10),
        ({"min": 0, "max": 300}, 0),
    ],
)
def test_constraints_are_in_the_output_s_units(tmp_path, limits, violation):
    script = """echo '{"mass": 2, "stress": 300}'"""
    call = one_call(tmp_path, script, constraints={"stress": limits})
    assert (call.value, call.violation) == (2, pytest.approx(violation))


@pytest.mark.parametrize("unit", ["e-9", "", "e6"])
@pytest.mark.parametrize("target", [0, 250])
def test_an_equality_is_met_by_the_same_designs_in_any_unit(tmp_path, unit, target):
    gaps = [f"{target + miss:f}{unit}" for miss in (0.1, 100, 300, 200, 5e-7)]
    script = """printf '{"mass": 1, "gap": %s}' "$1" """
    limits = {"gap": {"equals": float(f"{target}{unit}")}}
    variables = {"gap": {"choices": gaps}}
    problem = command(tmp_path, script, "{gap}", variables=variables, constraints=limits)
    result = optlearn.minimize(problem, "random", budget=100)
    assert (result.variables, result.violation) == ({"gap": gaps[-1]}, 0)
    assert len({call.design for call in problem.journal.calls if not call.violation}) == 1


def test_a_maximum_is_found_among_integers_and_choices_with_one_call_each(tmp_path):
    variables = {"n": {"low": 1, "high": 5, "type": "integer"}, "k": {"choices": [3, 7]}}
    script = "[ $1 = 5 ] && exit 1; echo $(($1 * $2))"
    problem = command(tmp_path, script, "{n}", "{k}", variables=variables, maximize=True)
    result = optlearn.minimize(problem, "random", budget=300)
    assert (result.fun, result.variables, result.nfev) == (28, {"n": 4, "k": 7}, 300)
    assert len(problem.journal.calls) == 10 + 1  # and the repeat that would show noise


def test_a_program_that_never_works_stops_the_run_and_says_why(tmp_path):
    problem = command(tmp_path, "echo no licence >&2; exit 1", parallel=4)
    with pytest.raises(InputError, match=r"(?s)first 10 calls all failed.*no licence"):
        optlearn.minimize(problem, "de", budget=100)
    assert len(problem.journal.calls) == 10


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"run": ["sh", "{y}"]}, "unknown variable 'y'"),
        ({"run": ["sh", "{x:.3f}"]}, "takes no format"),
        ({"run": ["no_such_program"]}, "cannot find the program 'no_such_program'"),
        ({"run": "sh sim.sh {x}"}, "There is no shell"),
        ({"run": ["sim.sh"]}, "put its interpreter first"),
        ({"run": [sys.executable, "gone.py"]}, "no file 'gone.py'"),
        ({"run": []}, "needs a program"),
        ({"files": ["mesh/*.dat"]}, "no file 'mesh/"),
        ({"folder": "nowhere"}, "no folder"),
        ({"variables": {"x": {"low": 2, "high": 1}}}, "'x': 'low' is 2"),
        ({"variables": {"dir": [0, 1]}}, "no variable can be called 'dir'"),
        ({"constraints": {"stress": 250}}, "'stress' needs 'min', 'max' or 'equals'"),
        ({"constraints": {"stress": {"maxi": 250}}}, "Did you mean 'max'"),
        ({"constraints": {"stress": {"min": 2, "max": 1}}}, "above 'max'"),
        ({"timeout": math.nan}, "timeout"),
        ({"parallel": 10**6}, "1024"),
        ({"templates": ["gone.in"]}, "no template 'gone.in'"),
        ({"templates": ["sim.sh"]}, r"nor a template has {x}.* Is {X} meant"),
        ({"templates": ["sim.sh"], "run": ["sh", "{x}"]}, "'run' must name"),
        ({"templates": ["sim.sh", "./sim.sh"]}, "a name of its own"),
        ({"outputs": {"f": "(a"}}, "'f' has a bad regular expression"),
        ({"outputs": {"f": "(a)(b)"}}, "2 groups"),
        ({"outputs": {"f": {"file": "out"}}}, "'f' needs a pattern"),
        ({"outputs": {"f": {"file": "../out", "pattern": "a"}}}, "in a file of {dir}"),
        ({"outputs": {"mass": "a"}, "objective": "mas"}, "Did you mean 'mass'"),
    ],
)
def test_a_mistake_is_named_before_any_call(tmp_path, settings, cause):
    (tmp_path / "sim.sh").write_text("touch called; echo 1 # {X}")
    given = {"run": ["sh", "sim.sh"], "variables": X, "root": tmp_path} | settings
    with pytest.raises(InputError, match=cause):
        optlearn.minimize(optlearn.problem("command", **given), "random", budget=1)
    assert not (tmp_path / "called").exists()
