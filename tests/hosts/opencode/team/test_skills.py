import json
import re

import pytest

from ocbb import registry
from ocbb.features.browser import steps
from tests.support.tools import ROOT

SKILLS = {path.parent.name: path.read_text() for path in (ROOT / "ocbb/hosts/opencode/team/skills").glob("*/SKILL.md")}
SUFFIXES = {"python": "py", "typescript": "ts", "rust": "rs"}


@pytest.mark.parametrize("name", SKILLS)
def test_a_skill_names_only_real_tools(name):
    assert SKILLS[name].startswith(f"---\nname: {name}\ndescription: ")
    named = set(re.findall(r"`((?:lsp|ast_grep|hashline|firecrawl)_\w+|web_browser)`", SKILLS[name]))
    assert named and named <= registry.everything().keys()


def test_each_pattern_finds_its_example(box):
    rows = re.findall(r"(?m)^\| (\w+) \| `(.*)` \| `(.*)` \|$", SKILLS["structural-search"])
    assert len(rows) > 10
    for number, (lang, pattern, code) in enumerate(rows):
        path = box.write(f"{number}.{SUFFIXES.get(lang, lang)}", code + "\n")
        assert box.call("ast_grep_search", pattern=pattern, lang=lang, paths=[path.name]).found, pattern


def test_the_browser_examples_are_valid():
    examples = re.findall(r"```json\n(.*?)```", SKILLS["check-ui"], re.DOTALL)
    parsed = [registry.named("web_browser").parse({"steps": json.loads(example)}) for example in examples]
    assert [len(steps.checked(skill.steps)) for skill in parsed] == [3, 4, 4]
