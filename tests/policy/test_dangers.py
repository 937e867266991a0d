"""Command strings judged by the guard's pure functions. None of them is ever run."""

import random
import shlex

import pytest

from ocbb.policy.guard import dangers
from ocbb.policy.shell import parser

PROJECT, HOME = "/home/me/code/shop", "/home/me"


def parse(script, **variables):
    return parser.parse(script, PROJECT, {"HOME": HOME, **variables})


def destruction(script):
    return dangers.destruction(parse(script), PROJECT, HOME)


HANGING = {
    "vim a.py": "vim is an editor",
    "cd src && /usr/bin/nano x": "nano is an editor",
    "sudo -u www env A=1 timeout 5 vi x": "vi is an editor",
    "grep -l x * | xargs nvim": "nvim is an editor",
    "bash -lc 'ls; emacs x'": "emacs is an editor",
    "if true; then\n  vim x\nfi": "vim is an editor",
    'echo "$(vi x)"': "vi is an editor",
    "cat <<EOF | vim -\ntext\nEOF": "vim is an editor",
    "sh <<'EOF'\nvim x\nEOF": "vim is an editor",
    "git log | less": "less is a pager",
    "ls > list && more list": "more is a pager",
    "man git": "| cat",
    "PAGER=less man git": "| cat",
    "git commit": "with -m",
    "git add . && git -C sub commit -a": "with -m",
    "git commit --amend": "--no-edit",
    "git commit -e -m x": "--edit",
    "GIT_EDITOR=vim git commit": "with -m",
    "GIT_EDITOR=true git status; git commit": "with -m",
    "git tag -a v1": "with -m",
    "git rebase -i HEAD~3": "GIT_SEQUENCE_EDITOR",
    "git rebase --continue": "GIT_EDITOR=true",
    "git config --global -e": "--edit",
    "crontab -e": "waits for an editor",
    "kubectl edit deploy/shop": "waits for an editor",
}
DESTRUCTIVE = {
    "rm -rf /": "system directory /",
    "sudo rm -r -f --no-preserve-root /*": "system directory /",
    "\\rm --recursive /usr/": "system directory /usr",
    "cd /etc && rm -rf .": "system directory /etc",
    "rm -rf ~": "home directory",
    'rm -fR "$HOME"/*': "home directory",
    "rm -rf ${HOME:?}/": "home directory",
    "cd; rm -rf *": "home directory",
    "rm -rf *": "whole project",
    "rm -rf build ..": "whole project",
    'rm -rf "$(pwd)"': "whole project",
    "(cd build); rm -rf ./*": "whole project",
    'OUT=; rm -rf "$OUT/"': "system directory /",
    "rm -rf 2>/dev/null .git": "git history",
    "sh -c 'eval \"rm -rf /\"'": "system directory /",
    "find . -delete": "whole project",
    "chmod -R 777 /": "owner or mode",
    "mkfs.ext4 /dev/sda1": "disk /dev/sda1",
    "dd if=/dev/zero of=/dev/nvme0n1": "disk /dev/nvme0n1",
    "cat image > /dev/sdb": "disk /dev/sdb",
    ":(){ :|:& };:": "without end",
    "git push -f origin main": "remote branch main",
    "git push origin +HEAD:master": "remote branch master",
    "git push origin --delete main": "remote branch main",
}
HARMLESS = [
    "echo vim; echo 'rm -rf /'",
    "# rm -rf /\nls",
    "grep -rn 'git commit' docs less",
    "git commit -m 'never run rm -rf / or vim'",
    "git commit -am -e",
    "git commit -m \"$(cat <<'EOF'\nDrop vim\n\nrm -rf /\nEOF\n)\"",
    "git commit -F - <<EOF\nless\nEOF",
    "git commit --amend --no-edit",
    "git commit --fixup=HEAD",
    "git tag v1; git tag -am one v2; git tag -l",
    "GIT_EDITOR=true git rebase --continue",
    "export GIT_EDITOR=: && git rebase --continue",
    "git -c core.editor=true rebase --continue",
    "GIT_SEQUENCE_EDITOR='sed -i s/pick/drop/' git rebase -i HEAD~2",
    "cat > clean.sh <<'EOF'\nrm -rf /\nvim x\nEOF",
    "python - <<EOF\nprint('rm -rf /')\nEOF",
    "bash build.sh <<EOF\nvim\nEOF",
    "command -v vim; which less; vim --version",
    "vim -es -c '%s/a/b/' x; nvim --headless +q; vi -c wq x; emacs --batch -l t.el",
    "./view report.csv; target/debug/micro; MANPAGER=cat man git; nano -h; git commit -h",
    "man git | head; npx less a.less; less a > b",
    "rm -rf build node_modules ./dist/* /tmp/x ~/.cache/shop *.pyc",
    "cd build && rm -rf *",
    'cd "$SOMEWHERE" && rm -rf *',
    'rm -rf "$OUT/" "" \'~\'',
    'd=/; for d in a b; do rm -rf "$d"; done',
    'd=$(mktemp -d); cd "$d" && rm -rf ./*',
    "rm -f *; rm -rf vendor/lib/.git",
    "find . -name '*.pyc' -delete",
    "chmod -R u+w .",
    "dd if=/dev/sda of=copy.img; mkfs.ext4 copy.img; echo > /dev/null",
    "docker run --rm image rm -rf /var",
    "git push -f origin topic; git push --force-with-lease origin main; git push origin main",
    "",
    "echo 'never closed",
]


@pytest.mark.parametrize(("script", "reason"), HANGING.items())
def test_a_command_that_waits_for_a_person_is_refused(script, reason):
    assert reason in dangers.hang(parse(script))
    assert not destruction(script)


@pytest.mark.parametrize(("script", "reason"), DESTRUCTIVE.items())
def test_a_destructive_command_is_refused(script, reason):
    assert reason in destruction(script)


@pytest.mark.parametrize("script", HARMLESS)
def test_a_harmless_command_passes(script):
    assert (dangers.hang(parse(script)), destruction(script)) == (None, None)


def test_the_users_own_editor_setting_counts():
    assert not dangers.hang(parse("git rebase --continue", GIT_EDITOR="true"))
    assert dangers.hang(parse("git rebase --continue", EDITOR="code --wait"))


def test_whatever_is_refused_as_a_command_passes_as_text():
    for script in [*HANGING, *DESTRUCTIVE]:
        for text in (f"echo {shlex.quote(script)}", f"cat > notes <<'END'\n{script}\nEND"):
            assert (dangers.hang(parse(text)), destruction(text)) == (None, None), text


def test_any_text_is_judged_without_an_error():
    rng = random.Random(7)
    pieces = " ".join([*HANGING, *DESTRUCTIVE, *HARMLESS]).split(" ") + list("()'\"`|&;\n{}<>\\\0é\udcff")
    for _ in range(1500):
        script = " ".join(rng.choices(pieces, k=rng.randint(1, 12)))
        assert all(
            it is None or it.startswith("ocbb refused") for it in (dangers.hang(parse(script)), destruction(script))
        )


def test_long_and_deep_scripts_are_judged():
    assert destruction(" && ".join(["true"] * 5000 + ["rm -rf /"]))
    assert destruction("rm -rf /; " + "$(" * 3000 + ")" * 3000)
    assert destruction("A=xx; " + "A=$A$A; " * 200 + "rm -rf /")
