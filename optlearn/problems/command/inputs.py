"""What a program's results can be seen to rest on."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from optlearn.base.errors import InputError
from optlearn.base.evidence.commands import named_paths
from optlearn.base.evidence.states import name_of
from optlearn.base.evidence.versions import Inputs
from optlearn.problems.command.files import SCRIPTS, find_files
from optlearn.problems.command.problem import CommandProblem


def program_inputs(problem: CommandProblem, root: Path, ours: Collection[Path]) -> Inputs:
    program, variables = (
        problem.caller,
        problem.space.variables.by_name if problem.space.variables else {},
    )
    choices = {name: given for name, v in variables.items() if (given := v.choices or v.values)}
    named = named_paths(program.arguments.spellings(choices), program.folder)
    files = [path for path in named if path.is_file() and path not in ours]
    code = [path for path in files if path.suffix.lower() in SCRIPTS]
    installed: list[Path] = []
    with suppress(InputError):  # on a cluster, only the workers need it
        executable = program.require_program()
        if code and not executable.resolve().is_relative_to(program.folder):
            installed = [executable, *executable.parents[1].glob("lib/python*/site-packages")]
        else:
            code += named_paths([str(executable)], program.folder)

    folder = f"{name_of(program.folder, root)}/".removeprefix("./")
    left_out = tuple(f"{name_of(each, root)}/" for each in ours)

    def name(file: str) -> str:
        is_inside = not file.startswith("..") and not os.path.isabs(file)  # noqa: PTH117
        return folder + file if is_inside else name_of(program.folder / file, root)  # which is slow

    def listed(found: list[str]) -> list[str]:
        names = map(name, found)
        return [each for each in names if not f"{each}/".startswith(left_out)]

    def list_again() -> list[str]:
        with suppress(InputError):  # the next command names a file that has gone
            return listed(find_files(program.folder, problem.patterns, program.arguments))
        return []

    scripts = [path.parent for path in code if path.suffix.lower() in SCRIPTS]
    return Inputs(
        root=root,
        facts={},
        files=[name_of(path, root) for path in [*files, *code]],
        listed=listed(list(problem.files)),
        list_again=list_again,
        never_outputs=[name_of(path, root) for path in code],
        folders=[program.folder, *scripts, *(p for p in named if p.is_dir() and p != p.parent)],
        watched=installed,
        ours=[*ours, *filter(None, [problem.known_file])],  # a new row changes no call
    )
