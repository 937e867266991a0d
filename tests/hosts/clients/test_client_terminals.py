"""What a person at each client's terminal UI is asked, and shown."""

from tests.support.client_terminal import terminal


def edit_script(client):
    def script():
        yield client.replace("app.py", "30", "60")

    return script


def test_claude_code_shows_the_diff_and_its_command_lines_rules_hold(claude, repo, tmp_path):
    repo.write("app.py", "TIMEOUT = 30\n")
    repo.write("private.txt", "hidden\n")
    claude.trust_project()
    claude.ocbb("install", "--host", "claude")

    def script():
        assert "denies it" in (yield claude.tool("read", filePath="private.txt"))
        yield claude.replace("app.py", "30", "60")

    arguments = ["--permission-mode", "default", "--disallowedTools", "Read(./private.txt)"]
    with terminal(claude, script, tmp_path, arguments) as screen:
        screen.shows("Claude Code v")
        screen.say("go on")
        screen.shows("Do you want to proceed?", "-TIMEOUT = 30", "+TIMEOUT = 60")
        assert (repo.root / "app.py").read_text() == "TIMEOUT = 30\n"


def test_codex_asks_to_trust_the_hooks_and_shows_the_diff(codex, repo, tmp_path):
    repo.write("app.py", "TIMEOUT = 30\n")
    codex.trust_project()
    codex.ocbb("install", "--host", "codex")
    with terminal(codex, edit_script(codex), tmp_path) as screen:
        screen.shows("Hooks need review")
        screen.press_until("2", "\u203a 2. Trust all")
        screen.tmux("send-keys", "Enter")
        screen.shows("OpenAI Codex")
        screen.say("go on")
        screen.shows("Allow", "-TIMEOUT = 30", "+TIMEOUT = 60")
        assert (repo.root / "app.py").read_text() == "TIMEOUT = 30\n"
    report = codex.ocbb("doctor", "--skip", "lsp", "--skip", "optional").stdout
    assert "have not trusted" not in report


def test_gemini_cli_shows_the_diff(gemini, repo, tmp_path):
    repo.write("app.py", "TIMEOUT = 30\n")
    gemini.ocbb("install", "--host", "gemini")
    with terminal(gemini, edit_script(gemini), tmp_path) as screen:
        screen.shows("Type your message")
        screen.say("go on")
        screen.shows("Allow once", "-TIMEOUT = 30", "+TIMEOUT = 60")
        assert (repo.root / "app.py").read_text() == "TIMEOUT = 30\n"
