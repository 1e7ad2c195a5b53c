"""`optlearn list` and `optlearn init`: what an install comes with."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from optlearn.base.errors import InputError, unknown

if TYPE_CHECKING:
    from optlearn.base.settings import Setting
    from optlearn.core.registry import Registry

_WIDTH = 100
_PACKAGE = Path(__file__).parent.parent


@click.command("list")
@click.argument("kind", required=False)
@click.option(
    "--plugin",
    "files",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Load this Python file first; repeatable.",
)
def list_names(kind: str | None, files: tuple[Path, ...]) -> None:
    """Show what is registered, with settings and defaults.

    KIND is problems, optimizers, datasets, models, errors or strategies.
    """
    from optlearn.base.settings import name_key
    from optlearn.core.registry import REGISTRIES
    from optlearn.experiment.plugins.loading import loaded_plugins

    kinds = [
        each
        for each, registry in REGISTRIES.items()
        if kind is None or name_key(kind) in (each, name_key(registry.kind))
    ]
    if not kinds:
        raise InputError(unknown("kind", kind, REGISTRIES))
    with loaded_plugins(files):
        for each in kinds:
            click.secho(f"{each}:", bold=True)
            click.echo("\n".join(_listing(REGISTRIES[each])) + "\n")


def _listing(registry: "Registry") -> Iterator[str]:
    for name in registry:
        heading = f"{name}: {registry.summary(name)}".removesuffix(": ")
        yield textwrap.fill(heading, _WIDTH, initial_indent="  ", subsequent_indent="    ")
        settings = registry.settings(name).values()
        yield from (f"      {_setting(each)}" for each in settings if not each.is_hidden)


def _setting(setting: "Setting") -> str:
    from optlearn.base.settings import REQUIRED, show

    default = " (required)" if setting.default is REQUIRED else f" = {show(setting.default)}"
    choices = f"   [{', '.join(map(show, setting.choices))}]" if setting.choices else ""
    return setting.name + default + choices


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Write the shipped files to DIR/configs and DIR/examples. Files that exist are kept."""
    for name, source in _shipped_files():
        path = folder / name
        if path.exists():
            click.echo(f"Kept  {path}")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source.read_bytes())
            click.echo(f"Wrote {path}")
    click.echo(f"Try: optlearn run {folder / 'configs/quickstart.yaml'}")


def _shipped_files() -> Iterator[tuple[Path, Path]]:
    # A wheel has them inside the package, and a checkout beside it.
    root = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent
    for source in sorted([*root.glob("configs/**/*"), *root.glob("examples/**/*")]):
        name = source.relative_to(root)
        if source.is_file() and {"results", "__pycache__"}.isdisjoint(name.parts):
            yield name, source
