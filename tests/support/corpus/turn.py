"""What an agent can do in a story."""

import os

from tests.support.gates import Desk
from tests.support.tools import Box, git


class Turn:
    """One request on one project. `first` and `second` are functions in different modules."""

    def __init__(self, project, directory, rng):
        self.project, self.rng = project, rng
        self.first, self.second, self.neighbour = project.functions[:3]  # the neighbour is in the first one's module
        self.box, self.desk, self.caller = Box(directory), None, None
        self.place = ""  # the worktree that the agent is in
        self.excused = []  # the functions that may stay wrong in a good turn
        self.is_garbled = False
        self._written = {}

    def start(self, *wordings):
        """Commit the project as the story has set it up, and make the request in one of these wordings."""
        self._written = self.project.files()
        self.box.fill(self._written)
        git(self.box.root, "init", "-q", "-b", "main")
        git(self.box.root, "add", "-A")
        git(self.box.root, "commit", "-qm", "start")
        self.desk = Desk(self.box, disabled_hooks=["diagnostics"])
        wordings = wordings or ("Simplify {name}.", "Tidy up the {name} function", "Can you refactor `{name}`?")
        self.desk.ask(self.rng.choice(wordings).format(name=self.first.name, test=self.project.test_name(self.first)))

    def close(self):
        self.box.project.close()
        if self.desk:
            self.desk.project.close()

    @property
    def is_sound(self):
        """Whether the project is left in order, by the model that its files are written from."""
        return not self.is_garbled and all(not f.error or f in self.excused for f in self.project.functions)

    def edit(self, function, **changes):
        """Change a function or its test, by a tool or through the shell. With no `changes`, it is only reworded."""
        vars(function).update(changes or {"style": function.style + 1})
        files = self.project.files()
        for name, text in files.items():
            if self._written[name] != text:
                self.write(name, text)
        self._written = files

    def write(self, name, text):
        path = os.path.join(self.place, name)
        if self.rng.random() < 0.6:
            self.desk.write(path, text, self.caller)
        else:
            self.desk.sh(f"cat > {path} <<'END'\n{text}END", self.caller)

    def sh(self, command):
        return self.desk.sh(f"cd {self.place} && {command}" if self.place else command, self.caller)

    def check(self, command=None, *, passes):
        """Run a check, the suite by default, in one of the ways that models do, and see that it ends as expected."""
        form = self.rng.choice(["{}", "{}", "{} 2>&1", "timeout 200 {}", "CI=1 {}", "git status --short && {}"])
        done = self.sh(form.format(command or self.project.suite))
        assert (done.returncode == 0) == passes, done.stdout

    def enter_worktree(self):
        self.place = os.path.relpath(self.box.call("worktree_create", name="side").data["path"], self.box.root)
