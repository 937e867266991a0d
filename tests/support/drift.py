"""One trial of the stale-anchor property: read, change the file behind the caller's back, edit.

Every line has an identity that the tool cannot see, so the trial knows where the edit belongs. The changes of one
trial keep some untouched lines between them, unless they are `piled` around the target. Piled changes can cut a line
and type it again, and no reader of the bytes can tell that from its having stayed.
"""

import ast
import random

from ocbb.errors import OcbbError

_COMMON = ["    return None", "    pass", "    x += 1", "    }", "    log(x)", "    if x:", "        break"]
_KINDS = ["notes", "function", "twin", "copy", "delete", "change", "indent"]
_APART = 8
_NEARBY = 12


class Line:
    def __init__(self, text, original=None, twin=False):
        self.text, self.original, self.is_copy = text, original, twin or original is not None


def _function(rng):
    """Over half of a file made of these are lines with a twin: twice the share in real code."""
    body = [rng.choice(_COMMON) if rng.random() < 0.5 else f"    v = {rng.random()}" for _ in range(rng.randint(1, 8))]
    head = ["@cached"] * (rng.random() < 0.3)
    return [Line(text) for text in (*head, f"def f{rng.getrandbits(40)}():", *body, "}", "")]


def _change(rng, old, at, target):
    """What takes the place of which lines, from `at` on."""
    size = rng.randint(1, 6)
    match rng.choice(_KINDS):
        case "notes":
            return at, [Line(f"# note {rng.random()}") for _ in range(size)]
        case "function":
            return at, _function(rng)
        case "twin":
            return at, [Line(old[target].text, twin=True)]
        case "copy":
            start = max(0, target - rng.randint(0, 3))
            return at, [Line(line.text, line) for line in old[start : start + size]]
        case "delete":
            return at + size, []
        case "change":
            return at + 1, [Line(f"    w = {rng.random()}")]
        case "indent":
            return at + 1, [Line(f"  {line.text or '#'}") for line in old[at : at + 1]]


def _disturbed(rng, old, start, stop, piled):
    """One to three changes. In a third of the trials, one is aimed at the target or within two lines of it."""
    sites = [rng.randint(0, len(old)) for _ in range(rng.randint(1, 3))]
    if rng.random() < 1 / 3:
        sites[0] = rng.randint(max(start - 2, 0), min(stop + 2, len(old)))
    if piled:
        sites = rng.sample(range(max(start - 6, 0), min(stop + 6, len(old)) + 1), rng.randint(2, 3))
    apart = 0 if piled else _APART
    changes = []
    for at in sites:
        end, lines = _change(rng, old, at, start)
        if all(at >= other_end + apart or end + apart <= other for other, other_end, _ in changes):
            changes.append((at, end, lines))
    new = list(old)
    for at, end, lines in sorted(changes, key=lambda change: -change[0]):
        new[at:end] = lines
    return new


def _after_moves(new):
    """If every line that was copied was also deleted, the two changes are one cut and paste."""
    originals = [line.original for line in new if line.original]
    moved = len(set(originals)) == len(originals) > 1 and not set(originals) & set(new)
    return [line.original or line for line in new] if moved else new


def _text(lines):
    return "".join(f"{line.text}\n" for line in lines)


def _copied_nearby(new, start):
    """Whether a copy of the target, or of the lines around it, was put within a dozen lines of it."""
    return any(line.is_copy for line in new[max(start - _NEARBY, 0) : start + _NEARBY])


def _header(lines, index):
    """The first line of the function whose body holds line `index`, if it is in one."""
    if lines[index].text.startswith((" ", "}")) or not lines[index].text:
        return next((line for line in reversed(lines[:index]) if line.text.startswith("def")), None)
    return None


def _edited(lines, op, place, size):
    first = place + (op == "append")
    return _text([*lines[:first], Line("EDIT"), *lines[place + size if op == "replace" else first :]])


def _was_retyped(old, new, target):
    """Whether the target was deleted and typed again, so that the file holds its text no more often than before."""

    def count(lines):
        texts, wanted = [line.text for line in lines], [line.text for line in target]
        return sum(texts[index : index + len(wanted)] == wanted for index in range(len(texts)))

    return _text(old) == _text(new) or (not set(target) <= set(new) and count(new) <= count(old))


def trial(box, seed, piled=False):
    """The outcome (right, moved, retyped, wrong or refused), and what the changes did to the target.

    That is `changed` if they touched it or its neighbours or put it into another function, `copied` if they put a
    copy close by, and otherwise `untouched`.
    """
    rng = random.Random(seed)
    name = f"trial-{seed}.txt"
    old = [line for _ in range(rng.randint(3, 30)) for line in _function(rng)]
    path = box.write(name, _text(old))
    at = box.read(name)
    op = rng.choice(["replace", "replace", "append", "prepend"])
    start = rng.randrange(len(old))
    stop = min(len(old), start + (rng.choice([1, 1, 2, 5]) if op == "replace" else 1))
    changed = _disturbed(rng, old, start, stop, piled)
    new = _after_moves(changed)
    box.write(name, _text(new))

    size = stop - start
    place = next((index for index in range(len(new)) if new[index : index + size] == old[start:stop]), None)
    kept = place is not None and [None, *new, None][place : place + size + 2] == [None, *old, None][start : stop + 2]
    if not kept or (_header(old, start) in new and _header(old, start) is not _header(new, place)):
        state = "changed"
    else:
        state = "copied" if _copied_nearby(new, place) else "untouched"
    try:
        box.edit(name, {"op": op, "pos": at[start + 1], "end": at[stop] if op == "replace" else "", "lines": "EDIT"})
    except OcbbError:
        return "refused" if path.read_text() == _text(new) else "wrong", state
    finally:
        written = path.read_text()
        path.unlink()
    if place is not None and written == _edited(new, op, place, size):
        return "right" if old[start] in changed else "moved", state
    copies = [index for index in range(len(new)) if _text(new[index : index + size]) == _text(old[start:stop])]
    fresh = [index for index in copies if not set(new[index : index + size]) <= set(old)]
    on_a_copy = any(written == _edited(new, op, index, size) for index in fresh)
    return "retyped" if on_a_copy and _was_retyped(old, new, old[start:stop]) else "wrong", state


def functions(source):
    """The lines of a Python module, and for each function its name and the indexes of its header, body and end."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef) and node.lineno < node.body[0].lineno < node.end_lineno:
            found.append((node.name, node.lineno - 1, node.body[0].lineno - 1, node.end_lineno))
    return source.split("\n"), found


def pasted_trial(box, seed, module):
    """Read a module from `functions`, paste a function beside itself under a new name, change the original, and edit.

    The outcome is right, wrong or refused. The second value says whether the changed line is the target.
    """
    rng = random.Random(seed)
    lines, found = module
    function, header, body, end = rng.choice(found)
    name = f"pasted-{seed}.txt"
    path = box.write(name, "\n".join(lines))
    code = [index for index in range(body, end) if lines[index].strip()]
    target = rng.choice(code)
    changed = target if rng.random() < 1 / 3 else rng.choice(code)
    anchor = box.read(name, offset=target + 1, limit=1)[target + 1]

    copy = [lines[header].replace(f"def {function}", f"def {function}_legacy"), *lines[header + 1 : end]]
    new = list(lines)
    new[changed] += " or changed"
    above = rng.random() < 0.5
    if above:
        new[header:header] = [*copy, ""]
    else:
        new[end:end] = ["", *copy]
    box.write(name, "\n".join(new))
    state = "changed" if changed == target else "copied"
    try:
        box.edit(name, {"pos": anchor, "lines": "EDIT"})
    except OcbbError:
        return "refused", state
    finally:
        written = path.read_bytes().decode()
        path.unlink()
    new[target + len(copy) + 1 if above else target] = "EDIT"
    return "right" if written == "\n".join(new) and changed != target else "wrong", state
