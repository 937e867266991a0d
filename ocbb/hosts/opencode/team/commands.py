"""The slash commands. Each function gives the prompt for what the user typed after the command's name."""

import re
import shlex
import sys
from collections.abc import Collection, Mapping

from ocbb import git, registry
from ocbb.config import Config
from ocbb.core.context import Project
from ocbb.core.feature import SlashCommand
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.team import roster

SETUP_MODELS = SlashCommand("setup-models", "Choose and save a model for each agent", None)
_UNCOMMITTED = (
    "Review the uncommitted work. Use the git tool: `status` for the list, `diff` for unstaged changes, and `diff` "
    "with `staged` for staged ones. Untracked files are in no diff, so read each."
)


def commands(config: Config, agents: Collection[str]) -> list[SlashCommand]:
    """Return the slash commands, without those whose agent is not among `agents`."""
    reviewing = SlashCommand("review", "Review uncommitted work, a commit, a branch or a PR", review, "reviewer")
    declared = [reviewing, SETUP_MODELS, *registry.slash_commands(config)]
    return [command for command in declared if command.agent is None or command.agent in agents]


def review(arguments: str, project: Project) -> str:
    """Return the prompt for /review."""
    target, *focus = arguments.split(maxsplit=1) or [""]
    if not target:
        return _UNCOMMITTED
    if task := _review_of(target, project.workspace.root):
        return "\n\nThe user adds: ".join([task, *focus])
    return (
        f"{_UNCOMMITTED}\n\nThe user adds: {arguments.strip()}\n\nThat names no commit, branch or pull request of this "
        "repository. If it was meant as one, say so and review nothing."
    )


def _review_of(target: str, root: str) -> str | None:
    """Return the review task for a pull request, commit, branch or range, or None if the target is none of these."""

    def git_output(*arguments: str) -> str:
        try:
            return git.output(root, arguments)
        except OcbbError:
            return ""

    def commit(name: str) -> str:
        return git_output("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    # A short number is a pull request even if a commit's hash happens to begin with it.
    if pull := re.fullmatch(r"#?(\d{1,6})|(https://\S+/pull/\d+)\S*", target):
        return (
            f"Review pull request {pull[1] or pull[2]}. Use the git tool: `pr`, with revision `{pull[1] or pull[2]}`."
        )
    ends = re.split(r"\.\.\.?", target)
    if not all(commit(end or "HEAD") for end in ends):
        return None
    if len(ends) == 1 and not (commit(f"refs/heads/{target}") or commit(f"refs/remotes/{target}")):
        return f"Review commit {target}. Use the git tool: `show`, with revision `{commit(target)}`."
    span = target if len(ends) > 1 else f"{target}...HEAD"
    if len(ends) == 1 and git_output("merge-base", commit(target), "HEAD") == commit("HEAD"):
        # Nothing here is missing from the branch, so what is meant is the branch's own work.
        bases = (base for base in ("HEAD", "origin/HEAD", "main", "master") if commit(base) not in ("", commit(target)))
        span = f"{next(bases, 'HEAD')}...{target}"
    return f"Review the changes in `{span}`. Use the git tool: `diff`, with revision `{span}`."


def setup_models(
    arguments: str,
    agents: Mapping[str, roster.AgentDefinition],
    offered: Mapping[str, Model],
    config: Config,
    main: str,
) -> str:
    """Return the prompt for /setup-models, with the available models and a suggestion for each role."""
    from ocbb.hosts.opencode.models import advice

    roles = [name for name, agent in agents.items() if not agent.primary]
    advised = advice.recommend(roles, offered, advice.chosen_models(config, main))
    program = shlex.join([sys.executable, "-E", "-P", "-m", "ocbb", "models", "setup", "--no-check"])
    choices = shlex.join(f"{role}={model}" for role, model in advised.items())
    providers: dict[str, list[str]] = {}
    for name, model in sorted(offered.items()):
        price = f" (${model.price:g})" if model.price else ""
        providers.setdefault(model.provider, []).append(name.partition("/")[2] + price)
    return roster.text("_setup_models").format(
        main=main or "unknown",
        offered="\n".join(f"- {provider}: {', '.join(ids)}" for provider, ids in providers.items()) or "None.",
        roles="\n".join(
            f"- {role} ({advised.get(role, 'no suggestion')}): {roster.ALL_AGENTS[role].description}" for role in roles
        ),
        command=f"{program} {choices or 'ROLE=PROVIDER/MODEL'}",
        wishes=arguments.strip() or "None.",
    )
