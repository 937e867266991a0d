"""Reading what the scripted model was sent."""

import re

from tests.support.model import text_of


def system(request):
    return "\n".join(text_of(message) for message in request["messages"] if message["role"] == "system")


def said(request):
    return "\n".join(text_of(message) for message in request["messages"] if message["role"] == "user")


def tools(request):
    return {tool["function"]["name"] for tool in request["tools"]}


def speaker(request):
    """The agent of ours that a request is for."""
    found = re.search(r"You are (\w+)[.,]", system(request))
    return found and found[1].lower()


def resources(request):
    """The lists in `<available_resources>`, by title."""
    [block] = re.findall(r"(?s)<available_resources>\n(.*?)\n</available_resources>", system(request))
    lists = (line.split(": ") for line in block.splitlines())
    return {title: set(names.split(", ")) - {"none"} for title, names in lists}
