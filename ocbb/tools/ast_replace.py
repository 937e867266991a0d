"""The `ast_grep_replace` tool. ast-grep only finds the matches; ocbb builds the replacements and writes them."""

import os
from typing import NamedTuple

from ocbb import wording
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError, plural
from ocbb.hashline import document as documents
from ocbb.hashline import writer
from ocbb.hashline.record import digest
from ocbb.hashline.writer import Change
from ocbb.search import languages, pattern, structural
from ocbb.search.astgrep import AstGrep
from ocbb.search.scope import Scope
from ocbb.tools import reply, rewriting, searching, transaction
from ocbb.tools.arguments import AstReplace


class Plan(NamedTuple):
    changes: list[Change]
    counts: list[int]
    digest: bytes  # of the matches, not their places, so that changes elsewhere do not void a preview
    matched: int
    left_alone: int
    warnings: list[str]


def run(arguments: AstReplace, context: Context) -> Result:
    record, workspace = context.project.record, context.workspace
    language = languages.named(arguments.lang)
    pattern.check_rewrite(arguments.pattern, str(arguments.rule), arguments.rewrite, language)
    scope = searching.scope(context, arguments.paths, arguments.globs, contents=True)
    where = [workspace.resolve(path) for path in arguments.paths or ["."]]
    wanted = [language.name, arguments.pattern, arguments.rule, arguments.rewrite]
    request = digest([sorted(where), arguments.globs, *wanted])
    plan = _plan(arguments, context, scope)
    if plan.left_alone and not plan.changes and not arguments.dry_run:
        raise OcbbError("\n".join(["Edit refused; nothing was written.", *plan.warnings]))
    previewed = record.preview(request)
    outdated = previewed not in (None, plan.digest)
    if arguments.dry_run or outdated or not plan.changes:
        record.set_preview(request, plan.digest)
        result = _preview(arguments, context, plan)
        if outdated and not arguments.dry_run:
            raise OcbbError(f"Edit refused; nothing was written. The matches changed since the dry run.\n{result.text}")
        return result

    def again() -> list[Change]:
        fresh = _plan(arguments, context, scope)
        if fresh.digest != plan.digest:
            raise OcbbError("The matches changed while the edit was being made. Do a dry run again.")
        return fresh.changes

    with transaction.nothing_written():
        for change in plan.changes:
            context.access.reach(change.path, write=True)
            writer.check_writable(change.path, workspace.label(change.path))
        changes, warnings = transaction.carry_out(
            context, [change.path for change in plan.changes], again, plan.changes
        )
    record.set_preview(request, None)
    # A match cannot overshoot its range, so lines that repeat are no sign of a mistake here.
    result = reply.applied(context, changes, plan.counts, "replacement", [*plan.warnings, *warnings], with_echoes=False)
    return result._replace(text=f"Made {_summary(plan)}.\n{result.text}")


def _summary(plan: Plan) -> str:
    return f"{plural(sum(plan.counts), 'replacement')} in {plural(len(plan.changes), 'file')}{_left_alone(plan)}"


def _left_alone(plan: Plan) -> str:
    return f"; {plural(plan.left_alone, 'match')} left alone" if plan.left_alone else ""


def _preview(arguments: AstReplace, context: Context, plan: Plan) -> Result:
    if not plan.changes:
        unchanged = f"The rewrite changes none of the {plural(plan.matched, 'match')}{_left_alone(plan)}."
        headline = unchanged if plan.matched else "No matches."
        result = searching.nothing(headline + pattern.advice(arguments.pattern))
        return result._replace(warnings=plan.warnings)
    result = reply.describe(context, plan.changes, plan.counts, "replacement", plan.warnings, written=False)
    advice = wording.either("Set dryRun false to apply.", shell="Add --apply to write it.")
    return result._replace(text=f"Dry run, nothing written: {_summary(plan)}. {advice}\n{result.text}")


def _plan(arguments: AstReplace, context: Context, scope: Scope) -> Plan:
    astgrep, finder = AstGrep(context.workspace.root, context.cancel), searching.finder(context)
    search = structural.Search(astgrep, arguments.pattern, arguments.rule, languages.named(arguments.lang))
    rewriter = rewriting.FileRewriter(search, arguments.rewrite)
    changes, counts, made, left_alone, matched = [], [], [], [], 0
    for name in dict.fromkeys(match.file for match in search.matches(search.files(finder, scope))):
        path = context.workspace.absolute(name)
        result = rewriter.rewrite(name, documents.load(path, context.workspace.label(path)))
        matched += result.matched
        left_alone += result.left_alone
        if result.revision.hunks:
            changes.append(Change(path, path, result.revision))
            counts.append(result.replaced)
            made.append((os.fsencode(name), result.texts))
    warnings = [*search.remarks(found=bool(matched)), *rewriting.listing(left_alone)]
    warnings += searching.skipped(finder.ripgrep.warnings | search.skipped)
    return Plan(changes, counts, digest(made), matched, len(left_alone), warnings)
