"""`ocbb models`: the models that OpenCode offers, and one for each agent. No model is called."""

import os
import re
from typing import TYPE_CHECKING

import click

from ocbb.cli import output
from ocbb.errors import OcbbError

if TYPE_CHECKING:
    from ocbb.hosts.opencode.models.model import Model
    from ocbb.hosts.opencode.workflow import Workflow

_host = click.option("--host", type=click.Choice(["v1", "v2"]), help="Which OpenCode to ask. By default v2, else v1.")
_provider = click.option(
    "--provider", "providers", multiple=True, help="Recommend this provider's models too. May be repeated."
)


@click.group("models")
def command() -> None:
    """List the available models, and choose one for each agent."""


def _offered(host: str | None) -> "dict[str, Model]":
    """Return OpenCode's models. A private server is asked, as v2's own `models` command prints no prices."""
    from ocbb.hosts.opencode.doctor import private_server as private
    from ocbb.hosts.opencode.doctor.installation import Installation
    from ocbb.hosts.opencode.server import programs

    program, installation = programs.choose(host), Installation(".")
    mcp_servers = [server.name for server in installation.chosen_servers()]
    with private.started(program, installation.directory, mcp_servers, online=True) as server:
        models = private.models(server, installation.directory)
    if not models:
        raise OcbbError(f"OpenCode has no model provider connected. Run `{program.path} auth login`.")
    return dict(sorted(models.items()))


def _workflow() -> "Workflow":
    from ocbb.core.context import Project
    from ocbb.hosts.opencode.workflow import from_files

    workflow, problems = from_files(Project(os.getcwd()))
    for problem in problems:
        click.echo(f"Warning: {problem}", err=True)
    return workflow


def _advice(workflow: "Workflow", offered: "dict[str, Model]", providers: tuple[str, ...]) -> dict[str, str]:
    """Return the recommended model for each subagent."""
    from ocbb.hosts.opencode.models import advice, chains

    connected = chains.providers(offered)
    for provider in providers:
        if provider not in connected:
            raise OcbbError(f"The provider {provider!r} is not connected. These are: {', '.join(connected)}.")
    chosen = [*advice.chosen_models(workflow.config, workflow.main_model), *providers]
    # A user who has connected one provider has chosen it. The host connects its own free models unasked.
    paid = chains.providers(name for name, model in offered.items() if model.price)
    if not chosen and len(paid) == 1:
        chosen = paid
    roles = [name for name, agent in workflow.agents.items() if not agent.primary]
    return advice.recommend(roles, offered, chosen)


@command.command("list")
@_host
@_provider
@click.option("--json", "as_json", is_flag=True, help="Print a structured result.")
def list_models(host: str | None, providers: tuple[str, ...], as_json: bool) -> None:
    """Show the connected providers' models, and each agent's own and recommended one."""
    offered, workflow = _offered(host), _workflow()
    advised = _advice(workflow, offered, providers)
    agents = {name: {"model": workflow.model(name), "recommended": advised.get(name)} for name in workflow.agents}
    if as_json:
        output.json({"models": list(offered), "agents": agents})
        return
    rows = [("AGENT", "MODEL", "RECOMMENDED")]
    for name, about in agents.items():
        model = about["model"] or "-"
        if model != "-" and model not in offered:
            model += " (not available)"
        rows.append((name, model, about["recommended"] or "-"))
    width = max(len(model) for _, model, _ in rows) + 2
    output.text("\n".join([*offered, "", *(f"{name:11}{model:{width}}{advice}" for name, model, advice in rows)]))


@command.command()
@click.argument("choices", nargs=-1, metavar="[AGENT=PROVIDER/MODEL]...")
@_host
@_provider
@click.option("--project", is_flag=True, help="Save to this project's file, not the global one.")
@click.option("--dry-run", is_flag=True, help="Show the change, and save nothing.")
@click.option("--no-check", is_flag=True, help="Save the given models without asking OpenCode whether it has them.")
def setup(
    choices: tuple[str, ...], host: str | None, providers: tuple[str, ...], project: bool, dry_run: bool, no_check: bool
) -> None:
    """Save the given models or, with none given, a recommended one for each subagent that lacks an available one.

    Recommendations come from the providers that your config or --provider names.
    It also turns model_fallback on, unless you have set it. Comments and other settings stay as they are.
    """
    from ocbb import config
    from ocbb.config import files, repository
    from ocbb.install.files import update
    from ocbb.install.jsonc import Jsonc

    workflow = _workflow()
    target = files.target(os.getcwd() if project else None)
    if project and not repository.is_trusted(target, workflow.config):
        raise OcbbError(
            "A project's file chooses models only if you trust the project. "
            f"Add {os.getcwd()} to `trusted_projects` in {files.target(None)}, or leave out --project."
        )
    offered = None if no_check and choices else _offered(host)
    chosen = dict(_choice(choice, workflow, offered) for choice in choices)
    if offered and not chosen:
        advised = _advice(workflow, offered, providers)
        if not advised:
            raise OcbbError(
                "No model can be recommended: name a provider that has prices in OpenCode's catalog with --provider, "
                "or choose for yourself: ocbb models setup explore=PROVIDER/MODEL"
            )
        chosen = {name: model for name, model in advised.items() if workflow.model(name) not in offered}
    if not chosen:
        output.text("Nothing to change. To choose for yourself: ocbb models setup explore=PROVIDER/MODEL")
        return
    decided = "model_fallback" in config.written(os.getcwd())[0]

    def change(text: str) -> str:
        document = Jsonc(text, target, json5=True)
        for name, model in chosen.items():
            document = document.put(["agents", name, "model"], model)
        return (document if decided else document.put(["model_fallback"], True)).text

    write = update(target, change, dry_run=dry_run)
    if dry_run:
        output.text(write.diff())
        return
    output.text(
        "\n".join([*(f"{name:11}{model}" for name, model in chosen.items()), f"Saved in {target}. Restart OpenCode."])
    )
    after = _workflow()
    for name in (name for name, model in chosen.items() if after.model(name) != model):
        click.echo(f"Warning: {name} stays on {after.model(name)}, which the project or opencode.json sets.", err=True)


def _choice(text: str, workflow: "Workflow", offered: "dict[str, Model] | None") -> tuple[str, str]:
    """Parse and check one AGENT=PROVIDER/MODEL argument."""
    from ocbb.config.check import suggestion

    agent, _, model = text.partition("=")
    if not re.fullmatch(r"[^\s/]+/\S.*", model):
        raise OcbbError(f"{text!r} is not of the form AGENT=PROVIDER/MODEL.")
    if agent not in (known := [*workflow.agents, *workflow.user.agents]):
        raise OcbbError(f"There is no agent {agent!r}. The agents are: {', '.join(dict.fromkeys(known))}.")
    if offered is not None and model not in offered:
        raise OcbbError(f"OpenCode does not offer {model}.{suggestion(model, offered)} `ocbb models list` shows all.")
    return agent, model
