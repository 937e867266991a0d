"""What a structural search looks for: a pattern, an ast-grep rule object, or both, as one ast-grep rule."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ocbb.errors import OcbbError
from ocbb.languages import Language
from ocbb.search import definitions, names, syntax_trees
from ocbb.search import pattern as patterns
from ocbb.search.astgrep import AstGrep
from ocbb.search.masks import Masks
from ocbb.search.query import MAX_LENGTH

_KEYS = "pattern, kind, regex, has, inside, precedes, follows, not, all, any"
# The keys of a whole rule file that decide what matches. The others, such as `id` and `message`, only describe it.
_MATCHING_KEYS = ("rule", "constraints", "utils")


class Matcher(NamedTuple):
    """A caller's pattern and rule, ready to be run with one grammar."""

    config: dict[str, Any]  # ast-grep's `rule`, `constraints` and `utils`
    words: tuple[str, ...]  # every match holds these; longest first
    incomplete: tuple[str, ...]  # the patterns that parsed only through error recovery
    shapes: tuple[str | None, ...]  # a match spells out one of these patterns; None if no pattern describes it
    masks: Masks | None


def build(astgrep: AstGrep, text: str, rule: str | Mapping[str, Any], language: Language) -> Matcher:
    """Check a caller's pattern and rule. A node must match both, where both are given."""
    if not text and not rule:
        raise OcbbError("Give a pattern, a rule, or both.")
    config = _read(rule) if rule else {}
    if text:
        config["rule"] = {"all": [{"pattern": text}, config["rule"]]} if rule else {"pattern": text}
    prepared: dict[str, patterns.Pattern] = {}

    def expanded(node: Any) -> Any:
        """The rule with each pattern that is plain text in the form that matches what its author means."""
        if isinstance(node, list):
            return [expanded(item) for item in node]
        if not isinstance(node, dict):
            return node
        rest = {key: expanded(value) for key, value in node.items()}
        if not isinstance(source := node.get("pattern"), str) or not isinstance(rest.get("all", []), list):
            return rest
        if source not in prepared:
            prepared[source] = patterns.prepare(astgrep, source, language)
        pattern = prepared[source]
        rest["pattern"] = pattern.form
        if others := _other_readings(pattern, language):
            rest["all"] = [{"any": [{"pattern": rest.pop("pattern")}, *others]}, *rest.get("all", [])]
        return rest

    final = expanded(config)
    _check(final, language)
    words = {word for source in _required_patterns(config["rule"]) for word in prepared[source].words}
    longest = sorted(words, key=lambda word: (-len(word), word))[:3]
    incomplete = tuple(source for source in prepared if prepared[source].incomplete)
    shapes = _shapes(config["rule"], config.get("utils", {}), language)
    # A rule can ask for the very code that a mask hides, so only a pattern on its own is searched for again.
    masks = Masks(prepared[text], final, language) if not rule and not incomplete else None
    return Matcher(final, tuple(longest), incomplete, shapes, masks)


def for_name(astgrep: AstGrep, name: str, rule: str | Mapping[str, Any], language: Language) -> Matcher:
    """Return the matcher for every kind of node that is this name, and that matches the rule if there is one."""
    config = _read(rule) if rule else {}
    parts = [names.rule(name, language), *([config["rule"]] if rule else [])]
    matcher = build(astgrep, "", config | {"rule": {"all": parts}}, language)
    return matcher._replace(words=(name,))


def _other_readings(pattern: patterns.Pattern, language: Language) -> list[dict[str, Any]]:
    """Rules for what a pattern's author also means, though ast-grep does not."""
    if pattern.incomplete:
        return []
    shorter = patterns.shorter_forms(pattern, language)
    texts = [form for form in (pattern.form, *shorter) if isinstance(form, str)]
    relaxed = [rule for text in texts if (rule := definitions.relaxed_rule(text, language))]
    return [*({"pattern": form} for form in shorter), *relaxed]


def _read(rule: str | Mapping[str, Any]) -> dict[str, Any]:
    """A rule object, or a whole rule file, as the parts of a rule file that decide what matches."""
    if len(str(rule)) > MAX_LENGTH:
        raise OcbbError(f"The rule is over the limit of {MAX_LENGTH:,} characters.")
    value = _from_yaml(rule) if isinstance(rule, str) else rule
    if not isinstance(value, Mapping) or not isinstance(value.get("rule", value), Mapping):
        raise OcbbError(f"The rule must be an object, like {{kind: call, has: {{pattern: $A}}}}. Keys: {_KEYS}.")
    if value.get("files") or value.get("ignores"):
        raise OcbbError("A rule's files and ignores are not read. Give them as globs.")
    config = {key: value[key] for key in _MATCHING_KEYS if key in value}
    return {"rule": {key: given for key, given in value.items() if key not in config}} | config


def _from_yaml(text: str) -> Any:
    import yaml

    try:
        # A few aliases can stand for a rule of any size.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
            raise OcbbError("The rule uses a YAML alias. Write the part out, or name it under utils.")
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        cause = " ".join(str(getattr(error, "problem", error)).split())
        raise OcbbError(f"The rule is not valid YAML or JSON: {cause}. Put its patterns in quotes.") from error


def _required_patterns(rule: Any) -> list[str]:
    """The patterns that occur in every file with a match."""
    if not isinstance(rule, Mapping):
        return []
    parts = [*rule.get("all", []), *(rule.get(key) for key in ("has", "inside", "precedes", "follows"))]
    own = [rule["pattern"]] if isinstance(rule.get("pattern"), str) else []
    return own + [source for part in parts for source in _required_patterns(part)]


def _shapes(rule: Mapping[str, Any], utils: Mapping[str, Any], language: Language) -> tuple[str | None, ...]:
    """The patterns that describe the matched node itself, rather than a node in it or around it."""
    pattern = rule.get("pattern")
    if isinstance(pattern, Mapping):
        context = pattern["context"]
        root = syntax_trees.parse_pattern(context, language)
        selected = root.find(kind=pattern["selector"]) if pattern.get("selector") else None
        return (context[slice(*syntax_trees.span(selected))] if selected else context,)
    if pattern:
        return (pattern,)
    for part in [*rule.get("all", []), *([utils[rule["matches"]]] if rule.get("matches") in list(utils) else [])]:
        if any(shapes := _shapes(part, utils, language)):
            return shapes
    choices = {shape: None for part in rule.get("any", []) for shape in _shapes(part, utils, language)}
    return tuple(sorted(choices, key=lambda shape: -len(shape or ""))) or (None,)


def _check(config: dict[str, Any], language: Language) -> None:
    """Raise if ast-grep rejects the rule."""
    try:
        syntax_trees.parse("", language).find(config)  # type: ignore[call-overload]
    except Exception as error:  # The library raises plain Exception for some faults in a rule.
        cause = " ".join(str(error).partition("Stack backtrace:")[0].replace("Caused by:", "").split())
        raise OcbbError(f"Invalid {language.name} rule: {cause}") from error
