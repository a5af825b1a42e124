"""`hypersinh models`: see the models, and choose which version is live."""

from typing import TYPE_CHECKING, Annotated

import typer

from hypersinh.errors import BrokenModelError

if TYPE_CHECKING:
    from hypersinh.store.folders import Store
    from hypersinh.store.manifest import Manifest

models = typer.Typer(help="List, inspect, roll back and import models.", no_args_is_help=True)

VERSION_HELP = "A number, or `shipped`, `shipped:1`, `user:2`."
OLD_FLAGS_ADVICE = """descends from an earlier shipped model, which missed many disclosures. The shipped model's \
flags are shown beside its own. To carry your corrections over, train on the same file again:
  hypersinh train text CORRECTIONS.csv --from topic:shipped --name topic
  hypersinh models use topic user"""


@models.command("list")
def list_models() -> None:
    """List every version of every model, and mark the live ones."""
    from rich import box, print
    from rich.table import Column, Table

    from hypersinh.inference.flags import TOPIC, has_old_flags
    from hypersinh.settings import Settings

    store, only = _store(), Settings().only
    headings = "Name", "Version", "State", "Input", "Task", "Labels", "Score"
    columns = (Column(heading, overflow="fold", no_wrap=heading in ("Name", "Version")) for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    problems = []
    for name in store.names():
        if only and name not in only:
            continue
        live = None
        try:
            live = store.live(name)
        except BrokenModelError as error:
            problems.append(str(error))
        for version in store.versions(name):
            try:
                manifest = store.verify(version)
                cells = ["live" if version == live else "", *_describe(manifest)]
                if version == live and name == TOPIC and has_old_flags(manifest):
                    problems.append(f"{version} {OLD_FLAGS_ADVICE}")
            except BrokenModelError as error:
                cells = ["broken"]
                problems.append(str(error))
            table.add_row(name, f"{version.source}:{version.number}", *cells)
    print(table)
    for line in [*dict.fromkeys(problems), f"Your models are kept in {store.user}"]:
        typer.echo(line)


@models.command()
def show(name: str, version: Annotated[str | None, typer.Argument(help=VERSION_HELP)] = None) -> None:
    """Show a model's card."""
    from rich import print
    from rich.markdown import Markdown

    from hypersinh.store.manifest import CARD_FILE

    found = _store().find(name, version)
    print(Markdown((found.folder / CARD_FILE).read_text(encoding="utf-8")))
    typer.echo(f"\n{found} is in {found.folder}")


@models.command()
def use(name: str, version: Annotated[str, typer.Argument(help=VERSION_HELP)]) -> None:
    """Make a version live, to promote it or to roll back. A running service follows within seconds."""
    store = _store()
    found = store.find(name, version)
    store.use(found)
    typer.echo(f"{found} is live.")


def _store() -> "Store":
    from hypersinh.settings import Settings
    from hypersinh.store.folders import Store

    return Store(Settings().models_dir)


def _describe(manifest: "Manifest") -> list[str]:
    headline = next((f"{name} {score:.3f}" for name, score in manifest.scores.items()), "")
    return [manifest.input, manifest.task, str(len(manifest.labels)), headline]
