"""The `ast_grep_replace` tool. ast-grep only finds the matches; ocbb builds the replacements and writes them."""

from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from ocbb import wording
from ocbb.core.context import Context, Result
from ocbb.core.tool import Arguments, Tool
from ocbb.errors import OcbbError, plural
from ocbb.tools import paging

if TYPE_CHECKING:
    from ocbb.hashline.writer import Change
    from ocbb.tools.ast_replace_plan import RewritePlan


class AstReplaceArguments(Arguments, frozen=True, kw_only=True, rename={"dry_run": "dryRun"}):
    pattern: str = ""
    rule: str | dict[str, Any] = ""
    rewrite: Annotated[str, Meta(description="May use the pattern's $A and $$$ARGS; empty deletes")]
    lang: str
    paths: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()
    dry_run: bool = True


def run(arguments: AstReplaceArguments, context: Context) -> Result:
    """Preview the rewrite, or apply it if its matches are still those of the last preview."""
    from ocbb import languages
    from ocbb.hashline import writer
    from ocbb.hashline.record import digest
    from ocbb.search import names, pattern
    from ocbb.tools import ast_replace_plan, edit_reply, rename_plan, rename_report, searching, transaction

    record, workspace = context.project.record, context.workspace
    language = languages.named(arguments.lang)
    is_rename = names.is_name(arguments.pattern, language) and names.is_name(arguments.rewrite, language)
    if not is_rename:
        pattern.check_rewrite(arguments.pattern, str(arguments.rule), arguments.rewrite, language)
    scope = searching.scope(context, arguments.paths, arguments.globs, contents=True)
    where = [workspace.resolve(path) for path in arguments.paths or ["."]]
    wanted = [language.name, arguments.pattern, arguments.rule, arguments.rewrite]
    request = digest([sorted(where), arguments.globs, *wanted])

    def make_plan() -> "RewritePlan":
        make = rename_plan.make if is_rename else ast_replace_plan.make
        return make(context, scope, language, arguments.pattern, arguments.rule, arguments.rewrite)

    plan = make_plan()
    if plan.left_alone and not plan.changes and not arguments.dry_run:
        raise OcbbError("\n".join(["Edit refused; nothing was written.", *plan.warnings]))
    previewed = record.preview(request)
    outdated = previewed not in (None, plan.digest)
    asked = digest([request, "doubts"])
    if plan.rename and plan.rename.doubts:
        # A doubt stops a rename once. The caller has then seen it, and may go ahead.
        doubts = digest([plan.digest, list(plan.rename.doubts)])
        is_new = record.preview(asked) != doubts
        record.set_preview(asked, doubts)
        if is_new and not arguments.dry_run:
            advice = f"Repeat the call to make {_summary(plan)} anyway, or narrow it with paths, globs or a rule."
            shown = rename_report.doubts(context, plan.rename)
            raise OcbbError("\n".join(["Edit refused; nothing was written.", *shown, advice]))
    if arguments.dry_run or outdated or not plan.changes:
        record.set_preview(request, plan.digest)
        result = _preview(arguments, context, plan)
        if plan.rename:
            report = [
                *rename_report.doubts(context, plan.rename),
                *rename_report.remains(context, plan.rename, plan.changes),
            ]
            result = result._replace(text="\n".join([result.text, *report]))
        if outdated and not arguments.dry_run:
            raise OcbbError(f"Edit refused; nothing was written. The matches changed since the dry run.\n{result.text}")
        return result

    def plan_again() -> "list[Change]":
        fresh = make_plan()
        if fresh.digest != plan.digest:
            raise OcbbError("The matches changed while the edit was being made. Do a dry run again.")
        return fresh.changes

    with transaction.nothing_written():
        for change in plan.changes:
            context.access.reach(change.path, write=True)
            writer.check_writable(change.path, workspace.label(change.path))
        changes, warnings = transaction.apply(
            context, [change.path for change in plan.changes], plan_again, plan.changes
        )
    with record.batch():
        record.set_preview(request, None)
        record.set_preview(asked, None)
    # A match cannot overshoot its range, so lines that repeat are no sign of a mistake here.
    # Samples of a rename would show only the new name.
    result = edit_reply.applied(
        context,
        changes,
        plan.counts,
        "replacement",
        [*plan.warnings, *warnings],
        with_echoes=False,
        with_samples=not is_rename,
    )
    report = rename_report.remains(context, plan.rename, changes) if plan.rename else []
    return result._replace(text="\n".join([f"Made {_summary(plan)}.", result.text, *report]))


def _summary(plan: "RewritePlan") -> str:
    return f"{plural(sum(plan.counts), 'replacement')} in {plural(len(plan.changes), 'file')}{_left_alone(plan)}"


def _left_alone(plan: "RewritePlan") -> str:
    return f"; {plural(plan.left_alone, 'match')} left alone" if plan.left_alone else ""


def _preview(arguments: AstReplaceArguments, context: Context, plan: "RewritePlan") -> Result:
    from ocbb.search import pattern
    from ocbb.tools import edit_reply

    if not plan.changes:
        unchanged = f"The rewrite changes none of the {plural(plan.matched, 'match')}{_left_alone(plan)}."
        headline = unchanged if plan.matched else "No matches."
        result = paging.no_matches(headline + pattern.advice(arguments.pattern))
        return result._replace(warnings=plan.warnings)
    result = edit_reply.describe(context, plan.changes, plan.counts, "replacement", plan.warnings, written=False)
    advice = wording.either("Set dryRun false to apply.", shell="Add --apply to write it.")
    return result._replace(text=f"Dry run, nothing written: {_summary(plan)}. {advice}\n{result.text}")


TOOL = Tool(
    name="ast_grep_replace",
    description="Rewrite every match of an ast-grep pattern. A bare name to a bare name renames it everywhere, "
    "and lists what is left. Write at once with dryRun false: unsafe matches are skipped and reported.",
    arguments=AstReplaceArguments,
    effect="write",
    run=run,
    positional=("pattern", "rewrite", "paths"),
    examples=(
        "'print($A)' 'log($A)' --lang python",
        "'print($A)' 'log($A)' --lang python --apply",
        "old_name new_name --lang python --apply",
    ),
)
