"""The short texts, each under the digest of the host's text that it replaces.

`shorten.fingerprint` gives a text's digest, and the changing parts that a short text names in braces. The digests are
those of OpenCode 1.19.5 and 2.2.5. A short text must keep each rule of the original that changes what a model does.
"""

_QUESTION = (
    "Ask the user. A free-text choice is added for you, so offer no catch-all. Put the option that you advise"
    ' first, its label ending in "(Recommended)".'
)

# The descriptions of the tools, by name.
TOOLS = {
    "bash": {
        # v1
        "f1a4d1d58b4d": (
            "Run a command ({os}, {shell}); default timeout {timeout} ms. Output past {lines} lines or "
            "{bytes} bytes is saved to a file. Scratch directory: {temporary}. Use the other tools to read, "
            "search and edit files.\n"
            "Git, unless the user asks: no commit, amend, push, PR, force-push, config change, skipped hook, "
            "-i or empty commit. Before a commit check status, diff and log; stage only what you mean to, "
            "never secrets; match the log's style. If a commit fails, fix the cause and commit anew, without "
            "amending. Before a PR review the upstream and all commits since the base; use gh and give the "
            "URL."
        ),
    },
    "shell": {
        # v2
        "108a03b0328c": (
            "Run a command ({platform}). Long output is cut, and saved whole to a file. Use the other tools "
            "to read, search and edit files."
        ),
    },
    "read": {
        # v1
        "97355e60233e": "Read a file (2000 lines at most), directory, image or PDF.",
        # v2
        "e6ecb6c16212": "Read a file (2000 lines at most), directory, image or PDF.",
    },
    "write": {
        # v1
        "f51167792ab0": (
            "Create or overwrite a file. Read an existing one first, and prefer to edit it. Add no docs or "
            "emojis unasked."
        ),
        # v2
        "95008cb3f8ec": "Create or overwrite a file, with its directories. For part of a file, use edit.",
    },
    "skill": {
        # v1
        "fb78b65c4b7e": "Load a listed skill.",
        # v2
        "54cd97d5d528": "Load a skill that is listed, or that the user names.",
    },
    "task": {
        # v1
        "82c0722f3afc": (
            "Delegate a large task; search and read yourself. A subagent knows only your prompt: give the "
            "goal, context, whether to edit, how to check, and what to report. The user does not see its "
            "reply. Do not repeat its work. Use an agent unasked if its description says so."
        ),
    },
    "subagent": {
        # v2
        "8278677e5e39": (
            "Delegate a task. A new subagent knows only your prompt, so give it all the context. Agents:{agents}"
        ),
    },
    "todowrite": {
        # v1
        "702d619d0784": (
            "Track long work of many parts. Keep it current, with one item in_progress; complete an item only"
            " once verified. Add blockers as items, and quote the user's commands exactly."
        ),
    },
    "question": {
        # v1
        "3133ed46b195": _QUESTION,
        # v2
        "f1f6cb9f895d": _QUESTION,
    },
    "webfetch": {
        # v1
        "e002acfb8419": "Fetch a URL, unless a more specific tool fits.",
        # v2
        "b958b70f4a4e": "Fetch a URL, unless a more specific tool fits.",
    },
    "websearch": {
        # v1
        "be2664674a44": "Search the web. The year is {year}.",
        # v2
        "67ca3fb91e4d": "Search the web. The year is {year}.",
    },
    "execute": {
        # v2
        "4e1d4d352517": (
            "Run JavaScript that calls the Code Mode tools, spelled as the catalog or its search gives them. "
            "It has fetch, but no other tools, imports, files or timers. Await each call, and return the "
            "result."
        ),
    },
}

# The descriptions of their parameters. An empty text drops one that says no more than the name does.
PARAMETERS = {
    "0c002e50f0d0": "",  # bash.command
    "9ce41d703674": "ms",  # bash.timeout
    "d1215585a8b3": "Use in place of cd",  # bash.workdir
    "451a0467cef6": "",  # shell.command
    "3c6259043627": "Use in place of cd",  # shell.workdir
    "6b174892101f": "ms; default 120000, or none in the background; 0 is none",  # shell.timeout
    "e618fa0e1350": "Return at once, with no &. You are told when it ends: never poll",  # shell.background
    "95e1678b1237": "",  # read.filePath
    "734e4e8403f9": "First line, from 1",  # read.offset
    "4d5c0bae9faa": "",  # read.limit
    "48a8369ddd9d": "",  # read.path
    "6798b15e2a3c": "First line, from 1",  # read.offset
    "a777f3a99730": "",  # read.limit
    "72a717c4398e": "",  # write.content
    "772d00b734e8": "",  # write.filePath
    "82ef145b1cb5": "",  # write.path
    "b04c5876884f": "",  # write.content
    "f690fb6c9db8": "",  # skill.name
    "54f9ed9a1f9a": "",  # skill.id
    "d7f0414feaff": "3-5 words",  # task.description
    "4096a8cbf5e3": "",  # task.prompt
    "1df4b0b9954b": "",  # task.subagent_type
    "4875c02cd435": "To resume an earlier task",  # task.task_id
    "074ea57c5ddc": "Slash command behind it, if any",  # task.command
    "aa9978f842c5": "An unlisted name from the user is likely a model",  # subagent.agent
    "1d4d8ff0dc24": "3-5 words",  # subagent.description
    "fa8260eae685": "",  # subagent.prompt
    "5cd7ddb7877f": (
        "Only if the user asks: a chat model as provider/id[#variant], from the models tool, your provider first"
    ),  # subagent.model
    "e9c7efc6d8f2": "To continue a subagent",  # subagent.sessionID
    "7c34fb1462fa": "For independent work. You are told when it ends: never poll",  # subagent.background
    "3dc01890d444": "",  # todowrite.todos
    "b0f19b4a2ad5": "",  # todowrite.todos.content
    "314a9073c3e8": "pending, in_progress, completed or cancelled",  # todowrite.todos.status
    "fbfe3867a86c": "high, medium or low",  # todowrite.todos.priority
    "7b053247e825": "",  # question.questions
    "34f1d8c2ef54": "",  # question.questions.question
    "32e693e9b49b": "Up to 30 characters",  # question.questions.header
    "2ac2565bda0f": "",  # question.questions.options
    "604c70db622f": "1-5 words",  # question.questions.options.label
    "f2885137506b": "",  # question.questions.options.description
    "4866d047ded0": "",  # question.questions.multiple
    "5a3900b9ceda": "",  # webfetch.url
    "dee16476b44f": "",  # webfetch.format
    "631173f91ab8": "Seconds, up to 120",  # webfetch.timeout
    "6947fff32948": "",  # webfetch.url
    "5680c1c52420": "Default markdown",  # webfetch.format
    "5afed9436e8f": "Seconds",  # webfetch.timeout
    "86e05feeb3ee": "",  # websearch.query
    "e08b54f8ac83": "Default 8",  # websearch.numResults
    "ada030162c3a": "Default fallback: crawl only what is not cached",  # websearch.livecrawl
    "21f0e6c725f9": "",  # websearch.type
    "5db34cdeb8cf": "Default 10000",  # websearch.contextMaxCharacters
}

# Passages of the system prompt.
PASSAGES = {
    # v1: introduction to the skills
    "5ce31a2752f6": "Load a skill that fits the task, unless its content is already here.",
    # v1: the customize-opencode skill
    "005957c825eb": "Only for changing OpenCode's own config, agents, skills, plugins, MCP servers or permissions.",
    # v2: Code Mode introduction
    "e0bf5978b177": (
        "# Code Mode\nThis is the whole catalog. Call these only inside `execute`, and all other tools directly."
    ),
    # v2: heading of the catalog
    "38ae9040f066": "- opencode",
    "452edf241f58": "  - tools.opencode.list_mcp_resources({{server?}}): {{resources, templates}}",
    "783e8f1aaeb8": (
        '  - tools.opencode.models({{query?, provider?, type?: "chat"|"image", all?, limit?, offset?}}): '
        "{{providers, next}}"
    ),
    "116abf9af5b7": "  - tools.opencode.read_mcp_resource({{server, uri}}): {{contents}} // return it whole",
    "2b52a80def46": (
        "  - tools.opencode.session_move({{directory, sessionID?}}) // not in effect within the same execute"
    ),
    "dfdb7bc8d95a": "  - tools.opencode.session_rename({{title, sessionID?}})",
    "f7b1659091dc": "  - tools.opencode.worktree_create({{name}}): {{directory}}",
    "a4c19c8cef07": "  - tools.opencode.worktree_list()",
    "db085ec657f4": (
        "  - tools.opencode.worktree_remove({{directory, force?}}) // absolute path; force discards changes, so "
        "only if the user confirms"
    ),
    # v2: introduction to the skills
    "4e922aa0750b": "Load a skill that fits the task, unless its content is already here.",
    # v2: the opencode skill
    "1323e63afc72": "For any question or work on OpenCode itself.",
    # v2: the report skill
    "2a1441c1a569": "For reporting a bug in OpenCode.",
    # v2: advice on worktrees
    "9773c841c540": "To work mainly in a new worktree, session_move there.",
}
