"""Inherited rules decide every request as the stricter of the two lists would."""

import itertools
import random

from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.inheritance import overlap, restrictions
from ocbb.hosts.opencode.permissions import STRICTNESS, deciding, wildcard
from ocbb.hosts.opencode.v1.config import as_table

TEXTS = ["".join(letters) for length in range(5) for letters in itertools.product("ab ", repeat=length)]


def pattern(rng):
    return "".join(rng.choices("ab *?*", k=rng.randint(1, 4)))


def rules(rng):
    names = ["*", "bash", "edit", "b*"]
    return [Rule(rng.choice(names), pattern(rng), rng.choice(list(STRICTNESS))) for _ in range(rng.randint(0, 4))]


def test_the_overlap_of_two_patterns_matches_what_both_match():
    rng = random.Random(1)
    for _ in range(400):
        first, second = pattern(rng), pattern(rng)
        found = overlap(first, second)
        for text in TEXTS:
            both = all(wildcard(each).fullmatch(text) for each in (first, second))
            assert any(wildcard(each).fullmatch(text) for each in found) == both, (first, second, text)


def test_restrictions_give_the_stricter_effect_in_either_hosts_form():
    rng = random.Random(2)
    for _ in range(150):
        base, limits = [Rule("*", "*", "allow"), *rules(rng)], rules(rng)
        combined = [*base, *restrictions(base, limits)]
        from_table = [
            Rule(name, each, effect)
            for name, entry in as_table(combined).items()
            for each, effect in (entry if isinstance(entry, dict) else {"*": entry}).items()
        ]
        for permission, text in itertools.product(("bash", "edit", "read"), rng.sample(TEXTS, 20)):
            expected = max((deciding(each, permission, text).effect for each in (base, limits)), key=STRICTNESS.get)
            assert deciding(combined, permission, text).effect == expected, (base, limits, permission, text)
            assert deciding(from_table, permission, text).effect == expected, (base, limits, permission, text)
