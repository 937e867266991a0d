"""The real Claude Code, Codex and Gemini CLI, each in a home of its own, talking only to the scripted model."""

import contextlib
import json
import os
import shutil
import subprocess
import sys

from ocbb.binaries import catalog, locate
from tests.support.client_model import ClientModel, GenerateContent, Messages, Responses
from tests.support.opencode import MODULES

KEY = "made-up-key"
_CLOSED_PORT = "http://127.0.0.1:9"


def merge_json(path, values):
    """Set top-level keys in a JSON file, which need not exist yet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | values, indent=2))


class Client:
    """What the three clients share. A subclass gives `name`, `program`, `protocol`, `sh` and `_command`.

    The model's address goes on the command line or in the environment, so the client's config files are the test's.
    """

    tool_prefix = "mcp__ocbb__"

    def __init__(self, home, project):
        assert self.program.exists(), f"{self.name} is missing: run `make dev`"
        self.home, self.project = home, project
        self.config_dir = home / f".{self.name}"
        self.config_dir.mkdir(exist_ok=True)
        programs = home / "bin"
        programs.mkdir(exist_ok=True)
        if not (programs / self.name).exists():
            (programs / self.name).symlink_to(self.program)
        rg = locate.require(catalog.RG).path
        directories = [programs, os.path.dirname(rg), os.path.dirname(shutil.which("node")), os.defpath]
        self.env = {
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "PATH": os.pathsep.join(map(str, directories)),
            "OCBB_RG": rg,
            "OCBB_AST_GREP": locate.require(catalog.AST_GREP).path,
            "OCBB_OFFLINE": "1",
            "OCBB_SERVICE": "0",
            "npm_config_offline": "true",
            # Whatever else the client might try to fetch ends at a closed port on this machine.
            "HTTPS_PROXY": _CLOSED_PORT,
            "NO_PROXY": "127.0.0.1,localhost",
        }

    def ocbb(self, *arguments, check=True):
        """Run an ocbb command in the client's home and project."""
        command = [sys.executable, "-m", "ocbb", *arguments]
        done = subprocess.run(command, env=self.env, cwd=self.project, capture_output=True, text=True)
        assert not check or done.returncode == 0, done
        return done

    def tool(self, name, **arguments):
        """A script's step that calls one of ocbb's tools."""
        return self.tool_prefix + name, arguments

    def replace(self, path, old, new):
        """A script's step that changes a text in a file with ocbb's edit tool."""
        return self.tool("hashline_edit", filePath=path, edits=[{"oldString": old, "newString": new}])

    def install_with_edits_allowed(self, *options):
        """Install ocbb globally, and allow its edits in the way that the install's notes describe."""
        self.ocbb("install", "--host", self.name, *options)
        self._allow_edits()

    def trust_project(self):
        """Do what answering yes to the client's question about the folder does."""

    def interactive_command(self, url, arguments):
        """Return the command line and the variables that open the client's terminal UI."""
        return self._command(url, None, list(arguments))

    def run(self, script, arguments=(), prompt="go", cwd=None, seconds=180):
        """One headless run, in which nobody answers questions. Failures in the script are raised here."""
        with contextlib.closing(ClientModel(script, self.protocol)) as model:
            command, variables = self._command(model.url, prompt, list(arguments))
            self.done = subprocess.run(
                command,
                env=self.env | variables,
                cwd=cwd or self.project,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=seconds,
            )
        if model.error:
            raise model.error
        assert model.requests, self.done
        return model

    def play(self, script, *arguments, **options):
        """Like `run`, for a script that must reach its end."""
        model = self.run(script, *arguments, **options)
        assert model.finished, (model.outputs, self.done)
        return model


class Claude(Client):
    name = "claude"
    program = MODULES / f"@anthropic-ai/claude-code-{catalog.this_platform()}/claude"
    protocol = Messages()
    unattended = ("--allowedTools", "Bash,Edit,Write,mcp__ocbb")  # lets commands and edits run unasked

    def sh(self, command):
        """A script's step that runs a shell command."""
        return "Bash", {"command": command}

    def trust_project(self):
        merge_json(
            self.home / ".claude.json",
            {"hasCompletedOnboarding": True, "projects": {str(self.project): {"hasTrustDialogAccepted": True}}},
        )

    def _allow_edits(self):
        path = self.config_dir / "settings.json"
        permissions = json.loads(path.read_text())["permissions"]
        merge_json(path, {"permissions": permissions | {"allow": [*permissions["allow"], "mcp__ocbb"]}})

    def _command(self, url, prompt, arguments):
        variables = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_AUTH_TOKEN": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MCP_CONNECT_TIMEOUT_MS": "120000",  # on a busy machine, the usual wait for servers is too short
        }
        return [self.program, *([] if prompt is None else ["-p", prompt]), *arguments], variables


class Codex(Client):
    name = "codex"
    program = MODULES / "@openai/codex/bin/codex.js"
    protocol = Responses()
    unattended = ("--sandbox", "workspace-write")

    def sh(self, command):
        """A script's step that runs a shell command."""
        return "exec_command", {"cmd": command, "yield_time_ms": 30000}

    def trust_project(self):
        with open(self.config_dir / "config.toml", "a") as file:
            file.write(f'[projects.{json.dumps(str(self.project))}]\ntrust_level = "trusted"\n')

    def _allow_edits(self):
        path, header = self.config_dir / "config.toml", "[mcp_servers.ocbb]\n"
        path.write_text(path.read_text().replace(header, f'{header}default_tools_approval_mode = "approve"\n'))

    def _command(self, url, prompt, arguments):
        settings = [
            'model_provider="lab"',
            f'model_providers.lab={{name="lab",base_url="{url}/v1",env_key="LAB_KEY",wire_api="responses"}}',
            f'chatgpt_base_url="{_CLOSED_PORT}"',
            "analytics.enabled=false",
            "check_for_update_on_startup=false",
            "features.plugins=false",
            "sandbox_workspace_write.exclude_slash_tmp=true",  # or it puts a `.git` there, which other tests would see
        ]
        options = [word for setting in settings for word in ("-c", setting)]
        # A person trusts hooks in the terminal UI. This flag is Codex's way to run one's own hooks without that.
        mode = ["--no-daemon"] if prompt is None else ["exec", "--dangerously-bypass-hook-trust", prompt]
        return [self.program, *mode, *options, *arguments], {"LAB_KEY": KEY}


class Gemini(Client):
    name = "gemini"
    program = MODULES / "@google/gemini-cli/bundle/gemini.js"
    protocol = GenerateContent()
    tool_prefix = "mcp_ocbb_"
    unattended = ("--approval-mode", "yolo")

    def __init__(self, home, project):
        super().__init__(home, project)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        merge_json(self.config_dir / "settings.json", settings)
        self.env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}

    def sh(self, command):
        """A script's step that runs a shell command."""
        return "run_shell_command", {"command": command}

    def _allow_edits(self):
        path = self.config_dir / "settings.json"
        servers = json.loads(path.read_text())["mcpServers"]
        merge_json(path, {"mcpServers": servers | {"ocbb": servers["ocbb"] | {"trust": True}}})

    def _command(self, url, prompt, arguments):
        command = [self.program, "-m", "gemini-3.5-flash", *([] if prompt is None else ["-p", prompt]), *arguments]
        return command, {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}


CLIENTS = {client.name: client for client in (Claude, Codex, Gemini)}
