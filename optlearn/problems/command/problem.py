"""The problem `command`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from optlearn.base.errors import InputError
from optlearn.base.settings import AS_TYPED, Count, FileFolder, Positive
from optlearn.core.goal import Goal, Unreadable, equality_units
from optlearn.core.journal import Journal
from optlearn.core.problem import Problem
from optlearn.core.trade_off import TradeOff
from optlearn.core.traits import declare
from optlearn.problems.command.arguments import Arguments, as_argument
from optlearn.problems.command.files import find_files
from optlearn.problems.command.outputs import Pattern
from optlearn.problems.command.program import Program
from optlearn.problems.command.templates import read_templates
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
    patterns: Sequence[str]  # of `files` and `templates`, as the user wrote them
    known_file: Path | None = None


@declare(
    labelled=(
        *("run", "variables", "files", "objective", "maximize", "constraints", "timeout"),
        *("parallel", "noisy", "start", "optimum", "give_up_after", "folder", "root"),
        *("known", "templates", "outputs", "objectives", "reference"),
    ),
)
def command(
    run: tuple[Word, ...],
    variables: Annotated[dict[str, Any], AS_TYPED],
    files: tuple[Word, ...] = (),
    templates: tuple[Word, ...] = (),
    outputs: dict[str, Any] | None = None,
    objective: str | None = None,
    maximize: bool = False,
    objectives: dict[str, Any] | None = None,
    reference: dict[str, float] | None = None,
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
    """A program of yours with named variables. It prints its outputs, or writes them to files."""
    if not (home := (root / Path(folder).expanduser()).resolve()).is_dir():
        raise InputError(f"there is no folder {home}")
    inputs = read_templates(home, templates)
    arguments = Arguments(run, variables, [each.text for each in inputs.values()])
    variables, start = arguments.variables, start and arguments.design(start)
    space = arguments.space.started_at(start, "start")
    goal = Goal.read(objective, constraints, TradeOff.read(objectives, maximize, reference))
    patterns = _read_patterns(outputs, goal) if outputs else {}
    used = [*inputs, *(each.file for each in patterns.values() if each.file)]
    if used and not arguments.needs_folder:
        raise InputError(
            f"{used[0]} is in the call's own folder, which 'run' must name, "
            f'as in "{{dir}}/{used[0]}"'
        )
    terms = Terms(timeout=timeout, parallel=parallel, noisy=noisy, give_up_after=give_up_after)
    program = Program(arguments, inputs, patterns, goal, home)
    problem = CommandProblem(space, program, terms, Journal())
    problem.is_constrained = bool(goal.constraints)
    problem.equality_units = equality_units(goal.constraints)
    problem.aim_at(optimum, maximize)
    if goal.trade_off:
        problem.aim_at_front(goal.trade_off)
    if known:
        problem.known_file = (root / Path(known).expanduser()).resolve()
        add_known(problem, problem.known_file, goal.columns, goal.measure)
    problem.run_versions = [variables[name] for name in arguments.kept_words]
    problem.patterns = [*files, *templates]
    problem.files = find_files(home, problem.patterns, arguments)
    scripts = [word for word in run[1:2] if Path(word).as_posix() in problem.files]
    problem.label = Path((scripts or templates or run)[0]).stem or Path(run[0]).stem
    return problem


def _read_patterns(outputs: Mapping[str, Any], goal: Goal) -> dict[str, Pattern]:
    try:
        goal.require(outputs)
    except Unreadable as error:
        raise InputError(str(error)) from None
    return {name: Pattern.read(name, given) for name, given in outputs.items()}
