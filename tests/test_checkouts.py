from ocbb import checkouts


def test_only_a_real_repository_or_a_link_to_one_makes_a_checkout(box):
    box.fill({"main/.git/HEAD": "ref: refs/heads/main\n", "main/linked/.git": "gitdir: ../.git\n"})
    (box.root / "main/sandboxed/.git").mkdir(parents=True)
    found = {name: checkouts.nearest(str(box.root / "main" / name)) for name in ("linked/src", "sandboxed", "src")}
    assert found == {
        "linked/src": str(box.root / "main/linked"),
        "sandboxed": str(box.root / "main"),
        "src": str(box.root / "main"),
    }
