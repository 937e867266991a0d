"""`ocbb tool NAME`: one command for each tool in the registry."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

import click

from ocbb import registry, wording
from ocbb.cli import caller, output, shorthands, usage
from ocbb.core.access import Shell
from ocbb.core.context import Context, Result
from ocbb.core.tool import AnyTool
from ocbb.errors import OcbbError, explain

_ORDER = "ocbb.option_order"  # a key of Click's context, since the service's threads share one command
_ALIASES = {"ast_grep": "ast_grep_search"}
# Sees the typed arguments, the context and whether --json is given, and returns the arguments to call the tool with.
Prepare = Callable[[dict[str, Any], Context, bool], dict[str, Any]]


class _Tools(click.Group):
    """The group of tool commands, each built from its declaration when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*registry.offered(None, in_host=False), *_ALIASES, "list"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        found = registry.find(_ALIASES.get(name, name))
        if found and not found.needs_host:
            return command_for(found, f"tool {found.name}")
        return list_tools if name == "list" else None


class _ToolCommand(click.Command):
    """A command that remembers the order of its options, which tells one edit's options from the next one's."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, parameters = self.make_parser(ctx).parse_args(list(args))
        ctx.meta[_ORDER] = [parameter.name for parameter in parameters if parameter.name]
        return super().parse_args(ctx, args)


@click.group("tool", cls=_Tools)
def command() -> None:
    """Run a tool in the working directory.

    Exit codes: 0 for success, 1 for no match, 2 for an error or a refusal.
    """


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the full definitions, with JSON Schemas.")
def list_tools(as_json: bool) -> None:
    """List the tools."""
    from ocbb.core import schema

    tools = registry.offered(None, in_host=False).values()
    if as_json:
        output.json(
            [
                {"name": tool.name, "effect": tool.effect, "description": tool.description, "schema": schema.of(tool)}
                for tool in tools
            ]
        )
    else:
        output.text(
            "\n".join(f"{tool.name:22}{tool.effect:9}{tool.description.split('. ')[0].rstrip('.')}" for tool in tools)
        )


def _with_saved_images(result: Result) -> Result:
    """Save each image to a private file that outlives the command, as a terminal cannot show it."""
    import tempfile

    paths = []
    for image in result.images:
        with tempfile.NamedTemporaryFile(
            prefix="ocbb-", suffix="." + image.mime.partition("/")[2], delete=False
        ) as file:
            file.write(image.data)
        paths.append(file.name)
    text = "\n".join([result.text, *(f"Saved {path}" for path in paths)])
    return result._replace(text=text, data={**result.data, "images": paths})


def _may_be_relayed(tool: AnyTool) -> bool:
    """Whether the shared service may run the tool. It only searches and reads; all else is the caller's to do."""
    return tool.effect == "read" and (tool.uses_index or tool.name == "read" or tool.name.startswith("lsp_"))


def command_for(tool: AnyTool, words: str, prepare: Prepare | None = None) -> click.Command:
    """Build the command that runs a tool. `words` is what follows `ocbb` in its examples."""

    def run(given: str | None, as_json: bool, allow_outside: bool = False, **options: Any) -> None:
        if not _may_be_relayed(tool):
            caller.require_own_process()
        try:
            values = {} if given is None else usage.parse_json(given, "--input")
            if not isinstance(values, dict):
                raise OcbbError("--input takes one JSON object, holding the tool's arguments.")
            with caller.project() as project, wording.for_shell() if given is None else contextlib.nullcontext():
                if tool.name == "lsp_rename":
                    caller.link_to_service(project)
                context = Context(project, Shell(project.workspace, write_outside=allow_outside), caller.cancel())
                values |= usage.values(tool, options, click.get_current_context().meta[_ORDER])
                if given is None:
                    result = shorthands.call(tool, prepare(values, context, as_json) if prepare else values, context)
                else:
                    result = tool.call(values, context)
        except (OcbbError, OSError) as error:
            if as_json:
                output.json({"ok": False, "error": explain(error)})
            raise
        if result.images:
            caller.require_own_process()
            result = _with_saved_images(result)
        if as_json:
            output.json({"ok": True, "warnings": result.warnings, **result.data, "text": result.text})
        else:
            output.result(result)
        if result.data.get("failed") is True:  # some of several paths could not be read
            sys.exit(2)
        sys.exit(0 if result.found else 1)

    common = [
        click.Option(["--input", "given"], metavar="JSON", help="The tool's own arguments; - reads standard input."),
        click.Option(["--json", "as_json"], is_flag=True, help="Print a structured result."),
    ]
    if tool.effect == "write":
        common.append(click.Option(["--allow-outside"], is_flag=True, help="Write outside the working directory."))
    parameters = [*usage.parameters(tool), *common]
    help_text = usage.help_text(tool, words)
    return _ToolCommand(
        tool.name, callback=run, params=parameters, help=help_text, no_args_is_help=usage.needs_input(tool)
    )
