"""Command strings judged by the guard's pure functions. None of them is ever run."""

import random
import shlex

import pytest

from ocbb.policy.guard import dangers, hangs
from ocbb.policy.shell import parser
from tests.support.tools import git


def parse(script, **variables):
    return parser.parse(script, "/home/me/shop", {"HOME": "/home/me", **variables})


@pytest.fixture(scope="module")
def destruction(tmp_path_factory):
    """Judges a script in a made-up home, in a project that is on its main branch."""
    home = tmp_path_factory.mktemp("guard").resolve() / "me"
    project = home / "code/shop"
    for folder in (project / "build", project / "src/app", project / "topic", home / ".ssh"):
        folder.mkdir(parents=True)
    for name in (".ssh/id_ed25519", ".bashrc"):
        (home / name).touch()
    (project / "keys").symlink_to(home / ".ssh")
    git(project, "init", "-q", "-b", "main")
    git(project, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    git(project / "topic", "init", "-q", "-b", "topic")
    environment = {"HOME": str(home), "OUT_DIR": str(project / "build"), "PROJECT_DIR": str(project)}

    def destruction(script, workspace="."):
        directory = str((project / workspace).resolve())
        return dangers.destruction(script, directory, directory, environment, str(home))

    return destruction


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
MORE_DESTRUCTIVE = {
    "remote branch": """git push -f · git push --force · git push -f origin · git push --force origin HEAD
        git push origin +HEAD · git push -fu origin @ · git push origin :main · git push -d origin master
        git push -f origin topic:refs/heads/main · git push -f origin trunk · git push --mirror · git push -f --all
        git push origin '+refs/heads/*:refs/heads/*' · git push -f origin $(git branch --show-current)
        git commit --amend --no-edit && git push -f · cd topic && git checkout main && git push -f
        cd topic && git -C .. push -f · git checkout src && git push -f
        for b in topic main; do git push -f origin "$b"; done""",
    "not set": """rm -rf "$UNSET/"* · rm -rf $UNSET/ · rm -rf "${UNSET}"/* · rm -rf ~/$UNSET · rm -rf "./$UNSET"*
        rm -rf $PREFIX/usr · cd $UNSET && rm -rf * · cd "$UNSET" && rm -rf * · find "$UNSET/" -delete
        chown -R me $UNSET/ · cd "$UNSET/missing"; rm -rf *""",
    "does not exist": """cd missing; rm -rf * · cd missing || true; rm -rf ./* · cd missing && make; rm -rf *
        pushd missing; rm -f * · (cd missing; find . -delete) · bash -c 'cd missing; rm -rf *'""",
    "whole project": """find . -type f -delete · find -delete · find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +
        find . -delete -name '*.pyc' · find . -name '*' -delete · find . ! -type d -delete · rm -f * · rm -rf .[!.]*
        find . -type f -print0 | xargs -0 rm · ls -A | xargs rm -rf · rm -rf ../shop · rm -rf ../sh* · rm -rf ~/code
        rm -rf {*,.*} · rm -rf */* · rm -rf "$PROJECT_DIR" · npx rimraf . · rsync -a --delete /tmp/empty/ .
        rm -rf build/ * · cd src/app && rm -rf ../.. · rm -rf $(ls -A)
        cd src && rm -rf "$(git rev-parse --show-toplevel)"/*
        for f in *; do rm -rf "$f"; done · for f in ./* .*; do echo "$f"; rm -r -- "${f}"; done · rm -rf `ls`
        for f in $(ls -A); do rm -rf "./$f"; done · for f in *; do [ -e "$f" ] || continue; rm -rf "$f"; done
        for d in build .; do if [ -d "$d" ]; then rm -rf "$d"; fi; done · for d in */; do (cd $d && rm -rf *); done
        ls | while read d; do rm -rf "$d"/*; done · find . -type f | while IFS= read -r f; do rm "$f"; done
        while read -r f; do rm -rf "$f"; done < <(ls -A) · all=(* .*); rm -rf "${all[@]}" · rm -f $(find . -type f)
        all=(*); for f in "${all[@]}"; do rm -rf "$f"; done · echo * | xargs rm -rf · rm -rf $(ls -d */)
        for a in x ..; do for b in y shop; do rm -rf $a/$b; done; done · sh -c 'for f in *; do rm -rf $f; done'""",
    "git history": """rm -rf .git/objects · rm -rf .git/* · rm -rf .git/refs · rm -rf .git/objects/* · rm .git/HEAD
        rm -f .git/objects/pack/* · rm -rf .git* · cd src/app && rm -rf ../../.git · find .git -type f -delete""",
    "~/.": """rm -rf ~/.ssh · rm ~/.ssh/* · rm ~/.ssh/id_* · rm -rf ~/{tmp,.gnupg} · rm -r $HOME/.aws · rm -rf keys/
        rm -rf ~/.config · rm -rf ~/.local · echo 'export A=1' > ~/.bashrc · shred ~/.ssh/id_ed25519
        echo x | tee ~/.bashrc · truncate -s 0 ~/.bashrc""",
    "~/D": "rm -rf ~/Documents · rm -rf ~/Desktop/*",
    "home directory": "rm -rf ~/.* · mv ~ /tmp/old · find ~ -type f -delete · rsync -a --delete build/ ~",
    "system directory": "rm -rf /var/lib · rm -rf /u* · rm -f /etc/* · mv /etc /tmp · find / -exec rm {} ';'",
    "/etc/passwd": "rm /etc/passwd · echo x > /etc/passwd",
    "disk": "cp a.iso /dev/sdb · cat a | sudo tee /dev/sda · wipefs -a /dev/sda · diskutil eraseDisk APFS x disk2",
    "would": "gh repo delete me/shop --yes · crontab -r · kill -9 -1 · sudo reboot · shutdown -h now",
}
MORE_HARMLESS = """less a.py · git log | less · ls | more · more notes · man git · rm a.txt · rm -f *.log · rm -rf dist
    rm -rf .venv .pytest_cache .mypy_cache · rm -rf node_modules package-lock.json && npm install · rm -rf src/app
    rm -rf target/* · rm -rf */__pycache__ · rm -rf **/*.pyc · rm -rf *.egg-info · rm -rf {build,dist} · rm -rf .github
    rm -f .gitignore · rm -f .git/index.lock · rm -rf .git/rebase-merge · rm .git/hooks/pre-commit · rm -rf topic/.git
    rm -rf .git/refs/original · rm -f .git/objects/pack/tmp_* · rm -rf keys · rm ~/.ssh/known_hosts.old · rmdir build
    rm -rf ~/.cache/pip · rm -rf ~/.config/shop · rm -rf ~/.npm · rm ~/Downloads/a.zip · rm -rf /var/lib/apt/lists/*
    rm -rf /usr/local/go · rm -rf "$OUT_DIR"/* · rm -rf "${UNSET:?}/"* · set -eu; rm -rf "$UNSET/"* · rm -rf "$UNSET"
    rm -rf "${UNSET:-build}"/* · source env.sh && rm -rf "$DIR/"* · [ -n "$DIR" ] && rm -rf "$DIR/"* · rm -f "$TMP/a"
    D=build; rm -rf $D/* · cat a | while read d; do rm -rf "$d"/*; done · rm -rf "$1"/* · cd build; rm -rf *
    cd missing && rm -rf * · cd missing || exit 1; rm -rf * · set -e; cd missing; rm -rf * · cd missing; rm -rf dist
    mkdir -p out; cd out; rm -rf * · if cd missing; then rm -rf *; fi · cd missing; cd /tmp/scratch && rm -rf *
    find . -name __pycache__ -exec rm -rf {} + · find . -type d -empty -delete · find build -type f -delete
    find . -type l -delete · find . -mtime +7 -delete · find . -type f -exec grep -l rm {} + · find . -type f | xargs wc
    find . -name '*.o' | xargs rm · find . -type f | grep tmp | xargs rm · ls build/*.o | xargs rm -rf · npx rimraf dist
    git push · git push -u origin HEAD · git push --force-with-lease · git push -f --tags · git push -fn
    git push --all · git clone ../tool.git; cd tool; rm -rf *
    git push origin --delete topic · git -C topic push -f · cd topic && git push -f origin HEAD · git push -f origin v1
    git checkout -b fix && git push -f · git switch fix && git push -f origin HEAD · git reset --hard · git clean -fdx
    git branch -D old · git stash drop · git rm -r --cached . · git clone --mirror a b · git checkout -- . · mv * ../new
    mv a b · mv a ~ · mv ~/Downloads/*.csv . · rsync -a --delete build/ /srv/www/shop · rsync -a --delete build ~
    rsync -a src/ . · chmod -R go-rwx ~/.ssh · chown -R me . · echo 'export A=1' >> ~/.bashrc · echo x > ~/.zshrc
    echo x | tee -a ~/.bashrc · cd build && rm -rf $(ls) · rm -rf "$(git rev-parse --show-toplevel)/build"
    for f in *.log; do rm "$f"; done · for f in build/*; do rm -rf "$f"; done · for f in *; do rm -f "$f.bak"; done
    for d in */; do rm -rf "$d/node_modules"; done · for f in *; do case $f in *.tmp) rm "$f";; esac; done
    for f in *; do [ -s "$f" ] || rm "$f"; done · for f in *; do if grep -q old "$f"; then rm "$f"; fi; done
    for f in *; do grep -q old "$f" && rm "$f"; done · for f in *; do f=build/$f; rm -rf "$f"; done
    for d in src/*; do (cd "$d"; rm -rf *); done · for f in $(ls build); do rm -rf "build/$f"; done
    for f in *; do [ -e "$f" ] || rm "$f"; done · for f in *; do [ -d "$f" ] || rm -f "$f.o"; done
    ls | grep tmp | while read f; do rm -rf "$f"; done · rm -rf $(ls | grep tmp) · rm $(find . -name '*.o')
    old=(build dist); rm -rf "${old[@]}" · echo build | xargs rm -rf · cd build; for f in *; do rm -rf "$f"; done
    cat ~/.bashrc > copy · kill -9 123 · kill -1 123 · crontab -l · gh repo view · grep reboot log · shutdown --help"""


def listed(text):
    return [script.strip() for line in text.splitlines() for script in line.split("·")]


DESTRUCTIVE |= {script: reason for reason, text in MORE_DESTRUCTIVE.items() for script in listed(text)}
HARMLESS = [
    *listed(MORE_HARMLESS),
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
    'cd "$OUT_DIR" && rm -rf *',
    'rm -rf "$OUT_DIR/" "" \'~\'',
    'd=/; for d in a b; do rm -rf "$d"; done',
    'd=$(mktemp -d); cd "$d" && rm -rf ./*',
    "rm -rf vendor/lib/.git",
    "find . -name '*.pyc' -delete",
    "chmod -R u+w .",
    "dd if=/dev/sda of=copy.img; mkfs.ext4 copy.img; echo > /dev/null",
    "docker run --rm image rm -rf /var",
    "git push -f origin topic; git push --force-with-lease origin main; git push origin main",
    "",
    "echo 'never closed",
]


def test_a_command_that_waits_for_a_person_is_refused(destruction):
    assert [script for script, reason in HANGING.items() if reason not in (hangs.hang(parse(script)) or "")] == []
    assert list(filter(destruction, HANGING)) == []


def test_a_destructive_command_is_refused(destruction):
    assert len(DESTRUCTIVE) >= 100
    refusals = {script: destruction(script) or "" for script in DESTRUCTIVE}
    assert {script: refusal for script, refusal in refusals.items() if DESTRUCTIVE[script] not in refusal} == {}


def test_a_harmless_command_passes(destruction):
    assert len(HARMLESS) >= 100
    assert [script for script in HARMLESS if hangs.hang(parse(script)) or destruction(script)] == []


def test_the_checkout_is_protected_from_a_workspace_below_it(destruction):
    assert "git history" in destruction("rm -rf ../../.git", workspace="src/app")
    assert not destruction("rm -rf ../../build", workspace="src/app")


def test_the_users_own_editor_setting_counts():
    assert not hangs.hang(parse("git rebase --continue", GIT_EDITOR="true"))
    assert hangs.hang(parse("git rebase --continue", EDITOR="code --wait"))


def test_whatever_is_refused_as_a_command_passes_as_text(destruction):
    for script in [*HANGING, *DESTRUCTIVE]:
        for text in (f"echo {shlex.quote(script)}", f"cat > notes <<'END'\n{script}\nEND"):
            assert (hangs.hang(parse(text)), destruction(text)) == (None, None), text


def test_any_text_is_judged_without_an_error(destruction):
    rng = random.Random(7)
    pieces = " ".join([*HANGING, *DESTRUCTIVE, *HARMLESS]).split(" ") + list("()'\"`|&;\n{}<>\\\0é\udcff")
    for _ in range(1500):
        script = " ".join(rng.choices(pieces, k=rng.randint(1, 12)))
        assert all(
            refusal is None or refusal.startswith("ocbb refused")
            for refusal in (hangs.hang(parse(script)), destruction(script))
        )


def test_long_and_deep_scripts_are_judged(destruction):
    assert destruction(" && ".join(["true"] * 5000 + ["rm -rf /"]))
    assert destruction("rm -rf /; " + "$(" * 3000 + ")" * 3000)
    assert destruction("A=xx; " + "A=$A$A; " * 200 + "rm -rf /")
