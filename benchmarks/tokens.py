"""What the tools' definitions and answers cost, in o200k tokens."""

import contextlib
import json

from benchmarks import clients, measure, queries, service, trees
from ocbb import registry
from ocbb.core import schema

if __name__ == "__main__":
    with contextlib.closing(clients.Peers()) as peers:

        def cost(tool):
            definition = {"name": tool.name, "description": tool.description, "parameters": schema.of(tool)}
            return peers.ask("tokens", json.dumps(definition, separators=(",", ":")))

        rows = [[name, cost(tool)] for name, tool in registry.core_tools().items() if name != "read"]
        rows.append(["the five without code_search", sum(count for name, count in rows if name != "code_search")])
        rows += [
            [f"family {name}", sum(map(cost, registry.feature_tools(name).values()))] for name in registry.FEATURES
        ]
        measure.table("Definition", ["tokens"], rows)

        contenders = clients.Bare(trees.django()), clients.Cli(trees.django())
        rows = [
            [label, *(f"{peers.ask('tokens', contender.call(tool, **arguments)):,}" for contender in contenders)]
            for label, (tool, arguments) in queries.TREES["Django"][1].items()
        ]
        measure.table("Answer on Django, tokens", ["bare, uncut", "ocbb, first page"], rows)
        service.stop(trees.django())
