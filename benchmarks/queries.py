"""What the search benchmarks ask of each tree."""

import random
import re

from benchmarks import trees


def grep(pattern):
    return "grep", {"pattern": pattern, "output_mode": "content"}


def _set(rare, common, regex, glob, structure, lang):
    return {
        "grep, rare literal": grep(rare),
        "grep, common literal": grep(common),
        "grep, regex with a literal": grep(regex),
        "grep, no literal": grep(r"\b[A-Z]{9}\d{5}\b"),
        "glob": ("glob", {"pattern": glob}),
        "AST search": ("ast_grep_search", {"pattern": structure, "lang": lang}),
    }


_DJANGO = _set("get_random_secret_key", "return", r"def \w+_queryset\(", "**/*.py", "salted_hmac($$$)", "python")
_LINUX = _set("kvm_lapic_reset", "spin_lock", r"static int \w+_probe\(", "**/*kvm*.h", "kvm_vcpu_kick($A)", "c")
_GO = _set("ErrBodyNotAllowed", "err != nil", r"func \(\w+ \*\w+\) Close\(", "**/*_test.go", "bytes.Cut($$$)", "go")
TREES = {
    "Django": (trees.django, _DJANGO),
    "Linux": (trees.linux, _LINUX),
    "Go": (trees.go, _GO),
    "Django x 10": (trees.django_ten_times, _DJANGO),
}

# For each language: common words, regexes with a literal, and globs.
_PYTHON_QUERIES = (
    ["return", "import", "self", "raise", "class", "None", "kwargs", "except", "super", "value", "model"],
    [
        *(r"def \w+_queryset\(", r"class \w+Error\(", r"raise \w+Error\(", r"from django\.\w+ import", r"\bis_valid\b"),
        *(r"self\.\w+_cache\b", r"def (get|set)_\w+\(self", r"settings\.[A-Z_]+", r"(?i)deprecat(ed|ion)"),
    ],
    ["**/*.py", "**/*.html", "**/admin/**/*.js", "**/models.py", "**/*form*"],
)
_C_QUERIES = (
    [
        "spin_lock",
        "return",
        "struct",
        "kfree",
        "mutex_lock",
        "static",
        "include",
        "printk",
        "unsigned",
        "EINVAL",
        "goto",
    ],
    [
        *(r"static int \w+_probe\(", r"struct \w+_ops \w+ =", r"#define \w+_TIMEOUT\b", r"kzalloc\(sizeof\(\*\w+\)"),
        *(
            r"\bvfs_read\b",
            r"EXPORT_SYMBOL(_GPL)?\(kvm_",
            r"return -E(NOMEM|BUSY);",
            r"void \w+_exit\(",
            r"(?i)deadlock",
        ),
    ],
    ["**/*kvm*.h", "**/*.rst", "drivers/usb/**/*.c", "**/Kconfig", "**/*sched*"],
)
_GO_QUERIES = (
    ["err != nil", "return", "func", "string", "import", "range", "defer", "struct", "append", "panic", "error"],
    [
        *(
            r"func \(\w+ \*\w+\) Close\(",
            r"type \w+Error struct",
            r"errors\.New\(.\w+:",
            r"func Test\w+Parse",
            r"\bReadAll\b",
        ),
        *(r"sync\.(RW)?Mutex", r"make\(chan \w+", r"func New\w+\(", r"(?i)deadline"),
    ],
    ["**/*_test.go", "**/*.s", "src/net/**/*.go", "**/doc.go", "**/*linux*"],
)
_BY_TREE = {"Django": _PYTHON_QUERIES, "Linux": _C_QUERIES, "Go": _GO_QUERIES, "Django x 10": _PYTHON_QUERIES}
_NO_LITERAL = [r"\b[A-Z]{9}\d{5}\b", r"\w{50,}\s\w{30,}", r"\d+\.\d+\.\d+\.\d+"]
_WARM_UP = [grep("no_such_name_at_all"), grep("license"), grep(r"\bwhile\b"), ("glob", {"pattern": "**/*none*.txt"})]


def once_each(tree, root, names):
    """Queries that only load a contender's code, and the queries to time, by their kind."""
    words, regexes, globs = _BY_TREE[tree]
    return _WARM_UP, {
        "name": list({query[1]["pattern"]: query for query in drawn(root, names)}.values()),
        "common word": list(map(grep, words)),
        "regex with a literal": list(map(grep, regexes)),
        "no literal": list(map(grep, _NO_LITERAL)),
        "glob": [("glob", {"pattern": glob}) for glob in globs],
        "AST search": [TREES[tree][1]["AST search"]],
    }


def drawn(root, count, seed=2028):
    """Greps for names that are drawn at random from the tree's source files."""
    rng = random.Random(seed)
    files = sorted(path for path in root.rglob("*") if path.suffix in (".py", ".c", ".go") and path.is_file())
    found = []
    while len(found) < count:
        if names := sorted(set(re.findall(r"\b[A-Za-z_]\w{7,}", rng.choice(files).read_text("ascii", "replace")))):
            found.append(grep(rng.choice(names)))
    return found
