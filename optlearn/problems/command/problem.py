"""The problem `command`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from optlearn.base.errors import InputError
from optlearn.base.settings import AS_TYPED, Count, FileFolder, Positive
from optlearn.core.journal import Journal
from optlearn.core.problem import Problem
from optlearn.core.space import Space
from optlearn.core.traits import declare
from optlearn.core.variables import Variables
from optlearn.problems.command.arguments import Arguments, as_argument
from optlearn.problems.command.files import find_files
from optlearn.problems.command.outputs import Goal, Limits, equality_units
from optlearn.problems.command.program import Program
from optlearn.problems.costly.evaluator import GIVE_UP_AFTER, Terms
from optlearn.problems.costly.problem import CostlyProblem
from optlearn.problems.function.caller import Parallel
from optlearn.problems.known import add_known


def _as_word(given: Any) -> Any:
    """YAML reads {width} without quotes as a mapping, and true as a switch."""
    if isinstance(given, Mapping) and list(given.values()) == [None]:
        return f"{{{next(iter(given))}}}"
    if isinstance(given, Path):
        return str(given)
    return as_argument(given) if isinstance(given, bool | None) else given


Word = Annotated[str, BeforeValidator(_as_word)]


class CommandProblem(CostlyProblem):
    caller: Program
    label: str
    files: Sequence[str]  # from the program's folder
    patterns: Sequence[str]  # of `files`, as the user wrote them
    known_file: Path | None = None


@declare(
    labelled=(
        *("run", "variables", "files", "objective", "maximize", "constraints", "timeout"),
        *("parallel", "noisy", "start", "optimum", "give_up_after", "folder", "root"),
        "known",
    ),
)
def command(
    run: tuple[Word, ...],
    variables: Annotated[dict[str, Any], AS_TYPED],
    files: tuple[Word, ...] = (),
    objective: str | None = None,
    maximize: bool = False,
    constraints: dict[str, Any] | None = None,
    timeout: Positive | None = None,
    parallel: Parallel = 1,
    noisy: bool = False,
    start: Annotated[dict[str, Any] | None, AS_TYPED] = None,
    known: str | None = None,  # not a Path, which would enter keys by its bytes
    optimum: float | None = None,
    give_up_after: Count = GIVE_UP_AFTER,
    folder: str = ".",
    root: FileFolder = Path(),  # a path is in no key, so the experiment can move
) -> Problem:
    """A program of yours with named variables. Its last line is a number or a JSON object."""
    arguments, home = Arguments(run, variables), (root / Path(folder).expanduser()).resolve()
    variables, start = arguments.variables, start and arguments.design(start)
    space = Space(Variables(variables)).started_at(start, "start")
    if not home.is_dir():
        raise InputError(f"there is no folder {home}")
    limits = {name: Limits.read(name, given) for name, given in (constraints or {}).items()}
    terms = Terms(timeout=timeout, parallel=parallel, noisy=noisy, give_up_after=give_up_after)
    goal = Goal(objective, limits)
    program = Program(arguments, goal, home)
    problem = CommandProblem(space, program, terms, Journal())
    problem.is_constrained, problem.equality_units = bool(limits), equality_units(limits)
    problem.aim_at(optimum, maximize)
    if known:
        problem.known_file = (root / Path(known).expanduser()).resolve()
        add_known(problem, problem.known_file, goal.columns, goal.measure)
    problem.run_versions = [variables[name] for name in arguments.kept_words]
    problem.patterns, problem.files = files, find_files(home, files, arguments)
    named = [word for word in run[1:2] if Path(word).as_posix() in problem.files]
    problem.label = Path([*named, run[0]][0]).stem
    return problem
