"""The `ast_grep_replace` tool. ast-grep only proposes the rewrites; ocbb's writer makes them."""

import itertools
from typing import NamedTuple

from ocbb.errors import OcbbError, plural
from ocbb.hashline import document as documents
from ocbb.hashline import writer
from ocbb.hashline.record import digest
from ocbb.hashline.writer import Change
from ocbb.search import languages, pattern, proposals
from ocbb.search.astgrep import AstGrep, Rewrite
from ocbb.search.scope import Scope
from ocbb.tools import reply, rewriting, searching, transaction
from ocbb.tools.arguments import AstReplace
from ocbb.tools.context import Context, Result


class Plan(NamedTuple):
    changes: list[Change]
    counts: list[int]
    digest: bytes  # of the matches, not their places, so that changes elsewhere do not void a preview
    matched: int
    warnings: list[str]


def run(arguments: AstReplace, context: Context) -> Result:
    record, workspace = context.project.record, context.workspace
    language = languages.named(arguments.lang)
    pattern.check_rewrite(arguments.pattern, arguments.rewrite, language)
    scope = searching.scope(context, arguments.paths, arguments.globs, contents=True)
    where = [workspace.resolve(path) for path in arguments.paths or ["."]]
    request = digest([sorted(where), arguments.globs, language.name, arguments.pattern, arguments.rewrite])
    plan = _plan(arguments, context, scope)
    previewed = record.preview(request)
    outdated = previewed not in (None, plan.digest)
    if arguments.dry_run or outdated or not plan.changes:
        record.set_preview(request, plan.digest)
        result = _preview(arguments, context, scope, plan)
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
        changes, warnings = transaction.carry_out(context, [it.path for it in plan.changes], again, plan.changes)
    record.set_preview(request, None)
    result = reply.applied(context, changes, plan.counts, "replacement", [*plan.warnings, *warnings])
    return result._replace(text=f"Made {_summary(plan)}.\n{result.text}")


def _summary(plan: Plan) -> str:
    return f"{plural(sum(plan.counts), 'replacement')} in {plural(len(plan.changes), 'file')}"


def _preview(arguments: AstReplace, context: Context, scope: Scope, plan: Plan) -> Result:
    if not plan.changes:
        headline = (
            f"The rewrite changes none of the {plural(plan.matched, 'match')}." if plan.matched else "No matches."
        )
        result = searching.nothing(scope, headline + pattern.advice(arguments.pattern), switch=False)
        return result._replace(warnings=plan.warnings)
    result = reply.describe(context, plan.changes, plan.counts, "replacement", plan.warnings, written=False)
    return result._replace(
        text=f"Dry run, nothing written: {_summary(plan)}. Set dryRun false to apply.\n{result.text}"
    )


def _plan(arguments: AstReplace, context: Context, scope: Scope) -> Plan:
    language = languages.named(arguments.lang)
    astgrep, finder = AstGrep(context.workspace.root, context.cancel), searching.finder(context)
    rewrite = arguments.rewrite.replace("\r\n", "\n")
    matches, warnings = proposals.find(
        astgrep, finder, arguments.pattern, language, scope, Rewrite, [f"--rewrite={rewrite}"]
    )
    changes, counts, made, nested = [], [], [], 0
    for name, group in itertools.groupby(matches, lambda match: match.file):
        path = context.workspace.absolute(name)
        document = documents.load(path, context.workspace.label(path))
        found = list(group)
        outermost = rewriting.outermost(found)
        nested += len(found) - len(outermost)
        revision, effective = rewriting.rewrite(document, outermost)
        if revision.hunks:
            changes.append(Change(path, path, revision))
            counts.append(len(effective))
            made += [(name, match.text, match.replacement) for match in effective]
            dropping = [it for it in effective if rewriting.drops_comment(it, arguments.pattern, language)]
            warnings += [f"{document.label}:{it.range.start.line + 1}: the rewrite drops a comment." for it in dropping]
    if nested:
        warnings.insert(0, f"{plural(nested, 'match')} nested in others stayed as before. Search again to see them.")
    warnings += searching.skipped(finder.ripgrep.warnings | astgrep.warnings)
    return Plan(changes, counts, digest(made), len(matches), warnings)
