"""The config folders that belong to no host."""

import json

from ocbb import config
from ocbb.config import files


def write(folder, **values):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ocbb.jsonc").write_text(json.dumps(values))
    return str(folder / "ocbb.jsonc")


def test_the_neutral_folders_merge_over_opencodes(repo, home):
    paths = [
        write(home / ".config/opencode", team="full", websearch={"provider": "tavily"}),
        write(home / ".config/ocbb", team="core"),
        write(repo.root / ".opencode", disabled_tools=["a"]),
        write(repo.root / ".ocbb", disabled_tools=["b"]),
        write(repo.root / "sub/.ocbb", disabled_tools=["c"]),
    ]
    settings, problems = config.load(str(repo.root / "sub"))
    assert (settings.team, settings.websearch.provider, problems) == ("core", "tavily", [])
    assert settings.disabled_tools == ("a", "b", "c")
    assert [source.path for source in files.sources(str(repo.root / "sub"))] == paths
    assert (files.target(None), files.target(str(repo.root))) == (paths[1], paths[3])


def test_a_repository_only_tightens_from_the_neutral_folder_too(repo, home):
    write(repo.root / ".ocbb", disabled_hooks=["destructive-guard"], trusted_projects=[str(repo.root)])
    settings, problems = config.load(str(repo.root))
    assert settings.hook_on("destructive-guard") and not settings.trusted_projects and len(problems) == 2
    write(home / ".config/ocbb", trusted_projects=[str(repo.root)])
    assert not config.load(str(repo.root))[0].hook_on("destructive-guard")


def test_a_review_of_build_covers_builder_without_a_host(box, home):
    write(home / ".config/ocbb", team="full", gates={"review_agents": ["build"]})
    assert config.load(str(box.root))[0].gates.review_agents == ("build", "builder")
