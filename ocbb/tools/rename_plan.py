"""Working out a rename by `ast_grep_replace`: its changes, what it leaves alone, and what makes it doubtful."""

import bisect
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from ocbb.core.context import Context
from ocbb.errors import OcbbError, plural
from ocbb.hashline.document import Document
from ocbb.hashline.record import digest
from ocbb.hashline.writer import Change
from ocbb.languages import LANGUAGES, Language
from ocbb.rewrite import renaming
from ocbb.rewrite.occurrences import SELF, Occurrence
from ocbb.search import names, structural, syntax_trees
from ocbb.search.astgrep import AstGrep
from ocbb.search.query import Query
from ocbb.search.scope import Scope
from ocbb.tools import ast_replace_plan, edit_warnings, searching
from ocbb.tools.ast_replace_plan import RewritePlan
from ocbb.tools.rename_report import OUTSIDE, Findings, Place


class _File:
    """One file's occurrences of the old name, and of the new one."""

    def __init__(self, name: str, document: Document, search: structural.Search, old: str, new: str) -> None:
        self.name, self.document = name, document
        self.text = structural.text_of(document)
        self.starts = [0, *(newline.end() for newline in re.finditer("\n", self.text))]
        self.chosen: list[Occurrence] = []
        self.excluded: list[Occurrence] = []  # by the caller's rule
        self.existing: list[Occurrence] = []  # of the new name
        for grammar, _, root, matches in search.nodes(name, self.text):
            everywhere = root.find_all(**names.rule(old, grammar))
            unmatched = set(map(syntax_trees.span, everywhere)) - set(map(syntax_trees.span, matches))
            for each in renaming.occurrences(root, old, grammar):
                is_chosen = matches and each.span not in unmatched
                (self.chosen if is_chosen or not everywhere else self.excluded).append(each)
            if new in self.text:
                self.existing += renaming.occurrences(root, new, grammar)

    def place(self, each: Occurrence) -> Place:
        return Place(self.name, bisect.bisect_right(self.starts, each.span[0]))


def make(
    context: Context, scope: Scope, language: Language, old: str, rule: str | dict[str, Any], new: str
) -> RewritePlan:
    """Work out the new contents of each file in the scope. The rest of the workspace is searched for the report."""
    astgrep, finder = AstGrep(context.workspace.root, context.cancel), searching.finder(context)
    search = structural.Search(astgrep, old, rule, language, is_name=True)
    word = re.compile(names.word_regex(old))
    files = {}
    searched = dict.fromkeys(search.files(finder, scope), search)
    if language.name == "javascript" and not rule:
        # The typings of JavaScript code declare the same names. A rule is written for one grammar, and would not fit.
        typings = structural.Search(astgrep, old, rule, LANGUAGES["typescript"], is_name=True)
        searched |= {name: typings for name in typings.files(finder, scope) if name.endswith(renaming.TYPINGS)}
    for name, own in searched.items():
        if (document := own.load(name)) and word.search(structural.text_of(document)):
            files[name] = _File(name, document, own, old, new)
    workspace = searching.scope(context, (), (), contents=True)._replace(reports_omissions=False)
    holders = list(dict.fromkeys([*files, *finder.matches(Query(word.pattern), workspace).counts]))
    chosen = {name: file.chosen for name, file in files.items()}
    decisions = renaming.Renaming(old, new, language, chosen, _packages(context, holders))
    findings = Findings(old, holders, set(files), language)
    changes, counts, made, clashes = [], [], [], []
    for file in files.values():
        renamed, replacements = _decide(file, decisions, findings)
        if replacements and old != new:
            _check_components(file, renamed, old, new)
            path = context.workspace.absolute(file.name)
            changes.append(
                Change(path, path, ast_replace_plan.revise(file.document, file.text, file.starts, replacements))
            )
            counts.append(len(replacements))
            made.append((os.fsencode(file.name), [text for _, _, text in replacements]))
            clashes += [file.place(each) for each in renaming.clashes(renamed, file.existing)]
    if changes:
        _check_syntax(context, changes, new)
        _add_doubts(findings, decisions, files, clashes, new)
    warnings = searching.skipped(
        finder.ripgrep.warnings.union(search.skipped, *(own.skipped for own in searched.values()))
    )
    findings.has_unread_files = bool(searching.protected(finder))
    if changes and not decisions.definitions:
        warnings.append(f"no definition of `{old}` was found in these files, so only uses are renamed.")
    matched = sum(map(len, chosen.values()))
    return RewritePlan(changes, counts, digest(made), matched, 0, warnings, findings)


def _decide(
    file: _File, decisions: renaming.Renaming, findings: Findings
) -> tuple[list[Occurrence], list[tuple[int, int, str]]]:
    """Return a file's renamed occurrences and their replacements, and note the others in the findings."""
    renamed, replacements = [], []
    for each in file.chosen:
        text, reason = decisions.replacement(each)
        if reason:
            findings.reasons[file.place(each)] = reason
        if text != findings.name:
            renamed.append(each)
            replacements.append((*each.span, text))
    findings.reasons |= dict.fromkeys(map(file.place, file.excluded), OUTSIDE)
    receivers = (each.receiver for each in renamed if each.role == "member" and each.receiver)
    findings.receivers += Counter(receiver for receiver in receivers if not SELF.fullmatch(receiver))
    return renamed, sorted(replacements)


def _add_doubts(
    findings: Findings, decisions: renaming.Renaming, files: Mapping[str, _File], clashes: list[Place], new: str
) -> None:
    """Note whatever the caller should see before anything is written."""
    old = findings.name
    definitions = [files[name].place(each) for name, each in decisions.separate_definitions()]
    if len(definitions) > 1:
        findings.doubts[f"`{old}` has {len(definitions)} definitions that may be unrelated; all would be renamed"] = (
            definitions
        )
    if clashes:
        findings.doubts[f"`{new}` is already in use where `{old}` would become it"] = clashes
    if unknown := [place for place, reason in findings.reasons.items() if reason == renaming.UNKNOWN_RECEIVER]:
        advice = f"rewrite those that are yours with a pattern like `x.{old}`"
        findings.doubts[f"Built-in types have `{old}` too, so {plural(len(unknown), 'line')} would stay; {advice}"] = (
            unknown
        )


def _packages(context: Context, holders: Iterable[str]) -> set[str]:
    """Return the names by which an import can reach the files: their folders and stems, and the workspace's name."""
    found = {os.path.basename(context.workspace.root)}
    for name in holders:
        found |= {name, *os.path.splitext(name)[0].split("/")}
    return found


def _check_components(file: _File, renamed: list[Occurrence], old: str, new: str) -> None:
    """Refuse to give a JSX component a lowercase name, since its tags would then mean an HTML element."""
    if not (file.name.endswith((".js", ".jsx", ".tsx")) and old[0].isupper() and new[0].islower()):
        return
    for start, stop in (each.span for each in renamed):
        if file.text.endswith("</", 0, start) or (
            re.fullmatch(r"[^\w$.]<", file.text[max(start - 2, 0) : start]) and file.text[stop : stop + 1] in " />\r\n"
        ):
            raise OcbbError(
                f"Nothing was written. In {file.name}, <{new}> would be an HTML element. Choose a capitalized name."
            )


def _check_syntax(context: Context, changes: list[Change], new: str) -> None:
    if broken := [
        warning for warning in edit_warnings.broken_syntax(context, changes) if edit_warnings.BROKE in warning
    ]:
        raise OcbbError(
            f"Nothing was written. `{new}` may be a keyword or a duplicate: with it, {broken[0]} Choose another name."
        )
