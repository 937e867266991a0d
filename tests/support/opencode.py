"""The real OpenCode v1 and v2, in a home of their own, talking only to the scripted model."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil

from ocbb.binaries import catalog, locate
from tests.support.model import Model

MODULES = Path(__file__).parents[1] / "hosts/node_modules"
PROGRAMS = {
    "v1": MODULES / f"opencode-{catalog.this_platform()}/bin/opencode",
    "v2": MODULES / f"@opencode/cli-{catalog.this_platform()}/bin/opencode",
}
_MODALITIES = {"input": ["text", "image"], "output": ["text"]}
_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "EXTERNAL_SKILLS")


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def _given(values):
    return {key: value for key, value in values.items() if value}


class Host:
    def __init__(self, version, home, project):
        assert PROGRAMS[version].exists(), "OpenCode is missing: run `make dev`"
        self.version, self.project = version, project
        self.config_dir = home / ".config/opencode"
        self.config_dir.mkdir(parents=True, exist_ok=True)
        self.failures = {}
        self.path_key = "filePath" if version == "v1" else "path"
        self.shell = "bash" if version == "v1" else "shell"
        rg = locate.require(catalog.RG).path
        self.env = {
            "HOME": str(home),
            "PWD": str(project),
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join([os.path.dirname(rg), os.defpath]),
            "OCBB_RG": rg,
            "OCBB_AST_GREP": locate.require(catalog.AST_GREP).path,
            "OCBB_OFFLINE": "1",
            "OCBB_SERVICE": "0",
            "npm_config_offline": "true",
            "OPENCODE_PASSWORD": "test",
            # Whatever else the host might try to fetch ends at a closed port on this machine.
            "HTTPS_PROXY": "http://127.0.0.1:9",
            "NO_PROXY": "127.0.0.1,localhost",
            **{f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF},
        }

    def ocbb(self, *arguments):
        command = [sys.executable, "-m", "ocbb", *arguments]
        subprocess.run(command, env=self.env, cwd=self.project, check=True, capture_output=True)

    def settings(self, **values):
        """Write ocbb's global config."""
        (self.config_dir / "ocbb.json").write_text(json.dumps(values))

    def delegate(self, agent, prompt="Do your part."):
        """A script's step that hands work to a subagent."""
        tool, key = ("task", "subagent_type") if self.version == "v1" else ("subagent", "agent")
        return tool, {key: agent, "description": "a part", "prompt": prompt}

    def sh(self, command):
        """A script's step that runs a shell command."""
        return self.shell, {"command": command, "description": "a command"}

    def configure(self, model, name="claude-test", providers=None, **settings):
        """`providers` are more entries for the config's `provider`, each served by the same model."""
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": model.url, "apiKey": "none"},
            "models": {name: {"name": name, "limit": {"context": 10**7, "output": 10**4}, "modalities": _MODALITIES}},
        }
        every = {"mock": provider} | {
            key: extra | {"options": provider["options"]} for key, extra in (providers or {}).items()
        }
        config = {"provider": every, "model": f"mock/{name}", "enabled_providers": list(every)}
        (self.config_dir / "opencode.json").write_text(json.dumps(config | {"share": "disabled"} | settings))
        # Without these, v1 tries to install its plugin SDK at start-up.
        for directory in (self.config_dir, self.project / ".opencode"):
            if directory.exists():
                (directory / "node_modules").mkdir(exist_ok=True)
                lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
                (directory / "package-lock.json").write_text(json.dumps(lock))

    def run(self, script, arguments=(), seconds=120, **settings):
        """One `opencode run`, which rejects every permission question. Failures in the script are raised here."""
        with contextlib.closing(Model(script, self.failures)) as model:
            self.configure(model, **settings)
            mode = ["--standalone"] if self.version == "v2" else ["--title", "t"]
            command = [PROGRAMS[self.version], "run", "go", *mode, "--format", "json", *arguments]
            self.done = subprocess.run(
                command, env=self.env, cwd=self.project, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
            )
        if model.error:
            raise model.error
        assert model.requests, self.done
        return model

    def play(self, script, **settings):
        """Like `run`, for a script that must reach its end."""
        model = self.run(script, **settings)
        assert model.finished, (model.outputs, self.done)
        return model

    @contextlib.contextmanager
    def serve(self, script, **settings):
        with contextlib.closing(Model(script, self.failures)) as model:
            self.configure(model, **settings)
            server = Server(self, model)
            try:
                yield server
            finally:
                server.close()
        if model.error:
            raise model.error

    def workers(self):
        found = []
        for process in psutil.process_iter(["cmdline", "cwd"]):
            if "worker" in (process.info["cmdline"] or ()) and process.info["cwd"] == str(self.project):
                found.append(process)
        return found


class Server:
    """`opencode serve` with one session, for what takes a person: answering questions, interrupting."""

    def __init__(self, host, model):
        self.model, self._v1 = model, host.version == "v1"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        command = [PROGRAMS[host.version], "serve", "--hostname", "127.0.0.1", "--port", str(port)]
        self.process = subprocess.Popen(command, env=host.env, cwd=host.project, **quiet)
        base = f"http://127.0.0.1:{port}" + ("" if self._v1 else "/api")
        self._http = httpx.Client(base_url=base, auth=("opencode", "test"), timeout=20, trust_env=False)
        self._directory = str(host.project)
        body = self._new = {"title": "t"} | ({} if self._v1 else {"location": {"directory": str(host.project)}})
        try:
            self.session = wait_for(lambda: self._first_request(body), 60)["id"]
        except BaseException:
            self.close()
            raise

    def _first_request(self, body):
        with contextlib.suppress(httpx.HTTPError):
            return self.request("POST", "/session", body, timeout=5)

    def request(self, method, path, body=None, **options):
        reply = self._http.request(method, path, json=body, **options).raise_for_status()
        value = reply.json() if reply.content else None
        return value if self._v1 or not isinstance(value, dict) else value.get("data")

    def prompt(self, text="go", mention=None):
        if self._v1:
            files = [{"type": "file", "mime": "text/plain", "url": mention}] if mention else []
            body = {"parts": [{"type": "text", "text": text}, *files]}
        else:
            body = {"text": text, "files": [{"uri": mention}] if mention else []}
        self.request("POST", f"/session/{self.session}/{'prompt_async' if self._v1 else 'prompt'}", body)

    def ask(self, agent=None, model=None, variant=None, text="go"):
        """Run one turn in a new session, and wait for its end."""
        provider, _, name = (model or "").partition("/")
        if self._v1:
            choice = {"agent": agent, "model": model and {"providerID": provider, "modelID": name}, "variant": variant}
        else:
            choice = {
                "agent": agent,
                "model": model and _given({"providerID": provider, "id": name, "variant": variant}),
            }
        self.session = self.request("POST", "/session", self._new | ({} if self._v1 else _given(choice)))["id"]
        if self._v1:
            body = _given(choice) | {"parts": [{"type": "text", "text": text}]}
            self.request("POST", f"/session/{self.session}/message", body, timeout=200)
        else:
            self.prompt(text)
            wait_for(lambda: self.request("GET", f"/session/{self.session}").get("outcome"), 200)

    def command(self, name, text=""):
        body = {"command": name, "arguments": text} if self._v1 else {"name": name, "text": text}
        self.request("POST", f"/session/{self.session}/command", body, timeout=200)

    def listing(self, path):
        """Something that the server has for the project's directory, such as `/agent`."""
        return self.request("GET", path, params={} if self._v1 else {"location[directory]": self._directory})

    def transcript(self):
        return json.dumps(self.request("GET", f"/session/{self.session}/message")) + (
            "" if self._v1 else json.dumps(self.request("GET", f"/session/{self.session}/inbox"))
        )

    def question(self):
        path = "/permission" if self._v1 else f"/session/{self.session}/permission"
        return wait_for(lambda: self.request("GET", path))[0]

    def answer(self, question, decision):
        if self._v1:
            self.request("POST", f"/permission/{question['id']}/reply", {"reply": decision})
        else:
            self.request("POST", f"/session/{self.session}/permission/{question['id']}/reply", {"decision": decision})

    def interrupt(self):
        self.request("POST", f"/session/{self.session}/{'abort' if self._v1 else 'interrupt'}")

    def compact(self):
        body = {"providerID": "mock", "modelID": "claude-test"} if self._v1 else {}
        self.request("POST", f"/session/{self.session}/{'summarize' if self._v1 else 'compact'}", body)

    def wait_until_idle(self):
        wait_for(lambda: not self.request("GET", "/session/status" if self._v1 else "/session/active"))

    def finish(self):
        wait_for(lambda: self.model.finished)

    def close(self):
        self._http.close()
        self.process.kill()
        self.process.wait()
