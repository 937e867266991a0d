"""Counts the tokens of runs, and prints summaries and transcripts."""

import contextlib
import functools
import json
import statistics

from benchmarks import clients, measure
from benchmarks.tasks.catalog import TASKS
from tests.support.model import text_of

_NEW, _CACHED, _OUTPUT = 1.25, 0.1, 5
_SEND_BACK = "this work is not finished"
_COLUMNS = ("requests", "input", "output", "priced")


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


def count(run, tokens):
    steps = list(step_counts(run, tokens))
    last_messages = [step["request"]["messages"][-1] for step in run["steps"]]
    return {column: sum(step[column] for step in steps) for column in _COLUMNS} | {
        "fixed": steps[0]["input"] - tokens(TASKS[run["task"]].prompt),
        "send-backs": sum(message["role"] != "tool" and _SEND_BACK in text_of(message) for message in last_messages),
        "solved": int(not run["check"]),
    }


def _row(label, names, own, plain):
    cells = [label]
    for column in _COLUMNS:
        value, base = (sum(counts[name][column] for name in names) for counts in (own, plain))
        cells.append(f"{value:,}" if own is plain else f"{value:,} ({value / base:.0%})")
    solved = sum(own[name]["solved"] for name in names)
    return [*cells, sum(own[name]["send-backs"] for name in names), f"{solved}/{len(names)}"]


def summarize(runs, tokens):
    """Print a table for each setup. Ratios to plain cover only the tasks that both setups have."""
    setups = {"plain": {}}
    for run in runs:
        setups.setdefault(run["setup"], {})[run["task"]] = count(run, tokens)
    plain = setups["plain"]
    for setup, own in setups.items():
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
        for host in ("v1", "v2"):
            if fixed := [counts["fixed"] for name, counts in own.items() if TASKS[name].host == host]:
                print(f"Fixed tokens a request, {host}: {statistics.median(fixed):,.0f}")


def print_transcript(run, tokens):
    for number, (step, counts) in enumerate(zip(run["steps"], step_counts(run, tokens), strict=True), 1):
        messages = step["request"]["messages"]
        start = max((index + 1 for index, message in enumerate(messages) if message["role"] == "assistant"), default=0)
        for message in messages[start:]:
            text = "" if message["role"] == "system" else text_of(message)
            print(f"--- {message['role']}, {tokens(text_of(message)):,} tokens\n{text}")
        print(f"=== step {number} ({step['reply']['conversation']}): {counts}\n{_reply_text(step['reply'])}")
    print(f"Failed calls: {run['failed_calls']}\nCheck: {run['check'] or 'passed'}")
