"""Windows command strings judged by the guard's pure functions. None of them is ever run."""

import os
import sys

import pytest

from ocbb.policy.guard import dangers

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="`make test-windows` runs these")

DESTRUCTIVE = {
    "Remove-Item -Recurse -Force .": "whole project",
    "remove-item -Path * -rec -ErrorAction SilentlyContinue 2>$null": "whole project",
    r"ri build, .\* -r": "whole project",
    "Remove-Item -Recurse (Get-Location)": "whole project",
    "Get-ChildItem | Remove-Item -Recurse -Force": "whole project",
    r"Set-Location src\app; Remove-Item -Recurse ..\..": "whole project",
    r'$dir = "{project}"; if (Test-Path $dir) {{ Remove-Item $dir -Recurse }}': "whole project",
    "Remove-Item `\n  -Recurse .": "whole project",
    "rd /s /q .": "whole project",
    'RMDIR /S/Q "%CD%"': "whole project",
    "del /f /s /q *.*": "whole project",
    r"cd /d src && rd /s /q ..": "whole project",
    'cmd //c "rd /s /q ."': "whole project",
    'powershell.exe -NoProfile -Command "Remove-Item -Recurse ."': "whole project",
    "robocopy empty . /MIR": "whole project",
    'rm -rf "{project}"': "whole project",
    "rm -rf '{upper}'": "whole project",
    'rm -rf "{git_bash}"': "whole project",
    'cd "{git_bash}/src" && rm -rf ..': "whole project",
    "rm -rf *": "whole project",
    r"Remove-Item -Recurse .\.git": "git history",
    "rm -rf .GIT": "git history",
    "rm -rf ~": "home directory",
    r"Remove-Item -Recurse $env:USERPROFILE\*": "home directory",
    'rd /s /q "%UserProfile%"': "home directory",
    r"Move-Item -Path $HOME -Destination D:\old": "home directory",
    r"Remove-Item -Recurse ~\Documents": "~/Documents",
    r"rd /s /q C:\Windows": "system directory",
    "rd /s /q \\": "system directory",
    r"Remove-Item -Recurse D:\*": "system directory D:",
    "rm -rf /c/": "system directory C:",
    "format d: /q": "erase a disk",
    "Format-Volume -DriveLetter D": "erase a disk",
    "shutdown /r /t 0": "stop this machine",
    "Stop-Computer -Force": "stop this machine",
}
HARMLESS = [
    r"Remove-Item -Recurse -Force .\build, dist",
    "Remove-Item -Recurse . -WhatIf",
    "Remove-Item * -Recurse -Include *.pyc",
    "Get-ChildItem -Recurse -Filter __pycache__ | Remove-Item -Recurse",
    "Get-ChildItem -Recurse *.pyc | Remove-Item",
    "Get-ChildItem | Where-Object Length -eq 0 | Remove-Item",
    r'foreach ($folder in $folders) { Remove-Item -Recurse "$folder\*" }',
    "cd build; Remove-Item -Recurse *",
    "cd $somewhere; Remove-Item -Recurse *",
    "rd /s /q build",
    "del /s *.pyc",
    "rm -rf build/*",
    r"Move-Item notes.txt ~",
    "robocopy src build /MIR",
    'git commit -m "Never run Remove-Item -Recurse ."',
    "cat > clean.ps1 <<'END'\nRemove-Item -Recurse .\nEND",
    "@'\nRemove-Item -Recurse .\n'@ | Set-Content clean.ps1",
    "# rd /s /q .",
    "ruff format .",
]


@pytest.fixture
def project(home):
    project = home / "my code/shop"
    for folder in ("build", "src/app", ".git"):
        (project / folder).mkdir(parents=True)
    return str(project)


def judge(script, project, home):
    environment = {name: value for name, value in os.environ.items() if name != "HOME"}
    return dangers.destruction(script, project, project, environment, str(home))


@pytest.mark.parametrize(("script", "harm"), DESTRUCTIVE.items())
def test_refused(script, harm, project, home):
    git_bash = f"/{project[0].lower()}{project[2:]}".replace("\\", "/")
    assert harm in judge(script.format(project=project, upper=project.upper(), git_bash=git_bash), project, home)


@pytest.mark.parametrize("script", HARMLESS)
def test_allowed(script, project, home):
    assert judge(script, project, home) is None
