"""The commands of the task benchmark. With none, every recording is replayed and counted."""

import json
from pathlib import Path

import click

from benchmarks.tasks import counting, recorder, running
from benchmarks.tasks.catalog import TASKS
from benchmarks.tasks.setups import SETUPS

_TASK, _SETUP = click.Choice(list(TASKS)), click.Choice(list(SETUPS))
_DIRECTORY = click.Path(path_type=Path, resolve_path=True)


@click.group(invoke_without_command=True)
@click.pass_context
def main(context):
    if context.invoked_subcommand is None:
        context.invoke(replay)


@main.command("list")
def list_tasks():
    """List the tasks."""
    for task in TASKS.values():
        print(task.name, task.kind, task.host, "held-out" if task.held_out else "", sep="\t")


@main.command()
@click.argument("task", type=_TASK)
@click.argument("setup", type=_SETUP)
@click.argument("directory", type=_DIRECTORY)
def record(task, setup, directory):
    """Prepare a new DIRECTORY in which a player does one task."""
    recorder.prepare(task, setup, directory)
    print(directory)


@main.command()
@click.argument("setup", type=_SETUP)
@click.argument("directory", type=_DIRECTORY)
@click.argument("tasks", type=_TASK, nargs=-1, required=True)
def series(setup, directory, tasks):
    """Prepare numbered directories in a new DIRECTORY, for one player who does the tasks in order."""
    for number, task in enumerate(tasks, 1):
        recorder.prepare(task, setup, directory / str(number), seen=directory / ".seen")
        print(directory / str(number))


@main.command()
@click.argument("tasks", type=_TASK, nargs=-1)
@click.option("--setup", "setups", type=_SETUP, multiple=True, help="Replay only this setup; may be repeated.")
def replay(tasks=(), setups=()):
    """Replay the recordings of TASKS, or all, and print the counts."""
    paths = [path for path in sorted(running.RECORDINGS.glob("*/*.json")) if not tasks or path.stem in tasks]
    paths = [path for path in paths if not setups or path.parent.name in setups]
    if not paths:
        raise click.ClickException("There are no recordings. Make some with the `record` command.")
    runs = [running.replay(TASKS[path.stem], path.parent.name) for path in paths]
    with counting.tokenizer() as tokens:
        counting.summarize([run for run in runs if not run["problems"]], tokens)
    if problems := [f"{run['setup']}/{run['task']}: {problem}" for run in runs for problem in run["problems"]]:
        raise click.ClickException("\n".join(["These are not counted, and must be recorded again:", *problems]))


@main.command()
def summary():
    """Print the counts of the latest recording or replay of each task, without starting a host."""
    runs = [json.loads(path.read_text()) for path in sorted(running.RUNS.glob("*/*.json"))]
    with counting.tokenizer() as tokens:
        counting.summarize([run for run in runs if not run["problems"]], tokens)


@main.command()
@click.argument("task", type=_TASK)
@click.argument("setup", type=_SETUP)
@click.option("--replay", "again", is_flag=True, help="Replay the recording even if a run is saved.")
def transcript(task, setup, again):
    """Print a run with each step's tokens."""
    saved = running.RUNS / setup / f"{task}.json"
    run = json.loads(saved.read_text()) if saved.exists() and not again else running.replay(TASKS[task], setup)
    with counting.tokenizer() as tokens:
        counting.print_transcript(run, tokens)


main()
