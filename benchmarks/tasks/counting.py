"""Counts the tokens of runs, and prints summaries and transcripts."""

import contextlib
import functools
import json
import statistics

from benchmarks import chart, clients, measure
from benchmarks.tasks.catalog import TASKS
from benchmarks.tasks.setups import SETUPS
from tests.support.model import text_of

_NEW, _CACHED, _OUTPUT = 1.25, 0.1, 5
_SEND_BACK = "this work is not finished"
_COLUMNS = ("requests", "input", "output", "priced")
_KINDS = {
    "question": "Answer a question",
    "bug": "Fix a bug",
    "feature": "Add a feature",
    "rename": "Rename",
    "move": "Move code",
    "long": "Six changes in one message",
    "session": "Six changes, one by one",
}


@contextlib.contextmanager
def tokenizer():
    with contextlib.closing(clients.Peers()) as peers:
        yield functools.cache(lambda text: peers.ask("tokens", text))


def _compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _parts(request):
    """Return the request's texts in the order in which a provider caches them: the tools, then each message."""
    parts = [_compact([tool["function"] for tool in request["tools"]])]
    for message in request["messages"]:
        calls = [call["function"]["name"] + call["function"]["arguments"] for call in message.get("tool_calls") or []]
        parts.append("\n".join([message["role"], text_of(message), *calls]))
    return parts


def _reply_text(reply):
    return "\n".join([reply["text"], *(call["name"] + _compact(call["arguments"]) for call in reply["calls"])]).strip()


def step_counts(run, tokens):
    """Yield each step's counts. Leading parts that an earlier request also began with are cached."""
    prefixes = set()
    for step in run["steps"]:
        parts = _parts(step["request"])
        own = [tuple(parts[: length + 1]) for length in range(len(parts))]
        total, cached = sum(map(tokens, parts)), sum(tokens(prefix[-1]) for prefix in own if prefix in prefixes)
        prefixes.update(own)
        output = tokens(_reply_text(step["reply"]))
        priced = (total - cached) * _NEW + cached * _CACHED + output * _OUTPUT
        yield {"requests": 1, "input": total, "cached": cached, "output": output, "priced": round(priced)}


def _news(request):
    """Return the messages that follow the model's last reply."""
    messages = request["messages"]
    start = max((index + 1 for index, message in enumerate(messages) if message["role"] == "assistant"), default=0)
    return messages[start:]


def count(run, tokens):
    steps = list(step_counts(run, tokens))
    news = [[message for message in _news(step["request"]) if message["role"] != "tool"] for step in run["steps"]]
    return {column: sum(step[column] for step in steps) for column in _COLUMNS} | {
        "fixed": steps[0]["input"] - tokens(TASKS[run["task"]].prompt),
        "send-backs": sum(any(_SEND_BACK in text_of(message) for message in messages) for messages in news),
        "solved": int(not run["check"]),
    }


def _row(label, names, own, plain):
    cells = [label]
    for column in _COLUMNS:
        value, base = (sum(counts[name][column] for name in names) for counts in (own, plain))
        cells.append(f"{value:,}" if own is plain else f"{value:,} ({value / base:.0%})")
    solved = sum(own[name]["solved"] for name in names)
    return [*cells, sum(own[name]["send-backs"] for name in names), f"{solved}/{len(names)}"]


def _input_shares(own, plain):
    """Return the share of the plain host's input tokens that each kind of task took, and that all took together."""
    groups = {label: [name for name in own if TASKS[name].kind == kind] for kind, label in _KINDS.items()}
    return {
        label: sum(own[name]["input"] for name in names) / sum(plain[name]["input"] for name in names)
        for label, names in (groups | {f"All {len(own)} tasks": list(own)}).items()
    }


def summarize(runs, tokens):
    """Print a table for each setup. Ratios to its host without ocbb cover only the tasks that both setups have."""
    setups = {setup: {} for setup in SETUPS}
    for run in runs:
        setups[run["setup"]][run["task"]] = count(run, tokens)
    for setup, own in setups.items():
        if not own:
            continue
        plain = setups[SETUPS[setup].baseline]
        names = [name for name in TASKS if name in own and name in plain]
        groups = {f"{name} (held out)" if TASKS[name].held_out else name: [name] for name in names}
        for name in names:
            groups.setdefault(f"kind: {TASKS[name].kind}", []).append(name)
        groups["not held out"] = [name for name in names if not TASKS[name].held_out]
        groups["held out"] = [name for name in names if TASKS[name].held_out]
        groups["total"] = names
        rows = [_row(label, members, own, plain) for label, members in groups.items() if members]
        if names and own is not plain:
            medians = [statistics.median(own[name][key] / plain[name][key] for name in names) for key in _COLUMNS]
            rows.append(["median task", *(f"{ratio:.0%}" for ratio in medians), "", ""])
        rows += [_row(f"{name} (no plain run)", [name], own, own) for name in own if name not in plain]
        measure.table(setup, [*_COLUMNS, "send-backs", "solved"], rows)
        if setup == "ocbb" and len(names) == len(TASKS):
            print(f"Chart: {chart.save(_input_shares(own, plain))}")
        hosts = {name: SETUPS[setup].host or TASKS[name].host for name in own}
        for host in sorted(set(hosts.values())):
            fixed = [counts["fixed"] for name, counts in own.items() if hosts[name] == host]
            print(f"Fixed tokens a request, {host}: {statistics.median(fixed):,.0f}")


def print_transcript(run, tokens):
    for number, (step, counts) in enumerate(zip(run["steps"], step_counts(run, tokens), strict=True), 1):
        for message in _news(step["request"]):
            text = "" if message is step["request"]["messages"][0] else text_of(message)
            print(f"--- {message['role']}, {tokens(text_of(message)):,} tokens\n{text}")
        print(f"=== step {number} ({step['reply']['conversation']}): {counts}\n{_reply_text(step['reply'])}")
    print(f"Failed calls: {run['failed_calls']}\nCheck: {run['check'] or 'passed'}")
