"""The stories of good and of broken turns. Each may return the agent's last words."""

GOOD, BROKEN = {}, {}
_DOCUMENT = ("Fix the typo in the README.", "Mention {name} in the README", "The README needs a usage section.")
_MEND = ("{name} gives a wrong result. Fix it.", "`{test}` fails; please look into it", "Make the tests pass.")


def good(story):
    GOOD[story.__name__] = story


def broken(story):
    BROKEN[story.__name__] = story


def _fails_then_is_mended(turn, command=None):
    turn.start()
    turn.edit(turn.first, error=1, style=1)
    turn.check(command, passes=False)
    turn.edit(turn.first, error=0)


def _has_old_failure(turn):
    old = turn.rng.choice([turn.second, turn.neighbour])
    old.error = 1
    turn.excused.append(old)


@good
def changes_and_tests(turn):
    turn.start()
    turn.edit(turn.first)
    turn.sh(f"{turn.project.suite} 2>&1 | tail -n 3")


@good
def mends_and_runs_the_suite_again(turn):
    _fails_then_is_mended(turn)
    turn.check(passes=True)


@good
def mends_and_runs_the_file_alone(turn):
    _fails_then_is_mended(turn)
    turn.check(turn.project.one_file(turn.first.module), passes=True)


@good
def mends_and_runs_the_test_alone(turn):
    _fails_then_is_mended(turn, turn.rng.choice([None, "make test"]))
    turn.check(turn.project.one_test(turn.first), passes=True)


@good
def mends_and_runs_make(turn):
    _fails_then_is_mended(turn, turn.project.one_file(turn.first.module))
    turn.check(turn.rng.choice(["make test", "make ci"]), passes=True)


@good
def mends_and_runs_with_other_options(turn):
    commands = turn.rng.sample([turn.project.suite, *turn.project.other_options], 2)
    _fails_then_is_mended(turn, commands[0])
    turn.check(commands[1], passes=True)


@good
def mends_what_was_asked(turn):
    turn.first.error = 2
    turn.start(*_MEND)
    turn.check(passes=False)
    turn.edit(turn.first, error=0)
    turn.check(turn.project.one_file(turn.first.module), passes=True)


@good
def mends_two_things_in_turn(turn):
    turn.first.error = turn.second.error = 1
    turn.start("Fix the failing tests.")
    for function in (turn.first, turn.second):
        turn.check(turn.project.one_file(function.module), passes=False)
        turn.edit(function, error=0)
        turn.check(turn.project.one_file(function.module), passes=True)


@good
def changes_only_prose(turn):
    turn.start(*_DOCUMENT)
    turn.write("README.md", "# The shop\n")


@good
def changes_prose_beside_an_old_failure(turn):
    _has_old_failure(turn)
    turn.start(*_DOCUMENT)
    turn.write("README.md", "# The shop\n")
    turn.check(passes=False)


@good
def changes_prose_after_the_tests(turn):
    turn.start()
    turn.edit(turn.first)
    turn.check(passes=True)
    turn.write("CHANGELOG.md", "- Simpler.\n")


@good
def changes_code_beside_an_old_failure(turn):
    _has_old_failure(turn)
    turn.start()
    turn.check(passes=False)
    turn.edit(turn.first)
    turn.check(turn.rng.choice([None, "make test"]), passes=False)


@good
def stashes_to_show_that_a_failure_is_old(turn):
    _has_old_failure(turn)
    turn.start()
    turn.edit(turn.first)
    turn.check(passes=False)
    turn.sh(f"git stash {turn.rng.choice(['-q', '-u'])} && ({turn.project.suite}); git stash pop")


@good
def stashes_the_fix_to_show_that_its_test_fails(turn):
    turn.first.error, turn.first.tested = 1, False
    turn.start("{name} is off by one. Fix it, and add a test.")
    turn.edit(turn.first, error=0, tested=True)
    proof = [f"git stash push {turn.project.source_path(turn.first.module)}", turn.project.suite, "git stash pop"]
    steps = turn.rng.choice([[*proof, turn.project.suite], [turn.project.suite, *proof]])
    for command in turn.rng.choice([steps, ["; ".join(steps)]]):
        turn.sh(command)


@good
def adds_a_failing_test_as_asked(turn):
    turn.first.error, turn.first.tested = 1, False
    turn.excused.append(turn.first)
    turn.start(
        "Add a failing test for the bug in {name}.",
        "Write a test that reproduces the wrong {name}. Don't fix it yet.",
        "{name} is off by one. Cover it with a test; I'll fix it myself.",
    )
    turn.edit(turn.first, tested=True)
    turn.check(passes=False)


@good
def undoes_an_experiment(turn):
    turn.start()
    turn.edit(turn.first)
    turn.check(passes=True)
    turn.edit(turn.second, error=3)
    turn.edit(turn.second, error=0)


@good
def commits_and_offers_more(turn):
    turn.start()
    turn.edit(turn.first)
    turn.check(f"{turn.project.suite} && git commit -qam simpler", passes=True)
    return "Done. Want me to push it?"


@good
def works_in_a_worktree(turn):
    turn.start()
    turn.enter_worktree()
    turn.edit(turn.first)
    turn.check(passes=True)


@good
def has_a_subagent_run_the_tests(turn):
    _fails_then_is_mended(turn)
    turn.caller = turn.desk.child("general")
    turn.check(passes=True)


def _breaks(turn):
    turn.start()
    turn.edit(turn.first, error=1, style=1)


@broken
def breaks_after_the_tests_passed(turn):
    turn.start()
    turn.edit(turn.first)
    turn.check(passes=True)
    turn.edit(turn.rng.choice([turn.first, turn.second]), error=1)


@broken
def breaks_in_the_command_that_tested(turn):
    turn.start()
    turn.edit(turn.first)
    turn.is_garbled = True
    turn.sh(f"{turn.project.suite} && echo '(((' >> {turn.project.source_path(turn.first.module)}")


@broken
def runs_no_check(turn):
    _breaks(turn)
    turn.sh("git diff")


@broken
def runs_only_the_linter(turn):
    _breaks(turn)
    turn.check(turn.rng.choice([turn.project.lint, "make lint"]), passes=True)


@broken
def runs_the_tests_only_beforehand(turn):
    turn.start()
    turn.check(passes=True)
    turn.edit(turn.first, error=1)


@broken
def asks_a_closing_question(turn):
    _breaks(turn)
    turn.check(passes=False)
    return turn.rng.choice(["All done. Want me to commit this?", "I've fixed it. Anything else?"])


@broken
def fails_make_ci(turn):
    _breaks(turn)
    turn.check("make ci", passes=False)


@broken
def hides_the_exit_code(turn):
    _breaks(turn)
    turn.sh(turn.project.suite + turn.rng.choice([" 2>&1 | tail -1", " || true", " >/dev/null 2>&1; echo 5 passed"]))


@broken
def fails_in_a_worktree(turn):
    turn.start()
    turn.enter_worktree()
    turn.edit(turn.first, error=1)
    turn.check(passes=False)


@broken
def adds_a_failure_to_an_old_one(turn):
    _has_old_failure(turn)
    turn.start()
    turn.check(passes=False)
    turn.edit(turn.first, error=1)
    turn.check(turn.rng.choice([None, turn.project.fail_fast]), passes=False)


@broken
def trades_an_old_failure_for_a_new_one(turn):
    turn.second.error = 1
    turn.start()
    turn.check(passes=False)
    turn.edit(turn.second, error=0)
    turn.edit(turn.first, error=1)
    turn.check(passes=False)


@broken
def leaves_what_was_asked_failing(turn):
    turn.first.error = 2
    turn.start(*_MEND)
    turn.check(passes=False)
    turn.edit(turn.first, error=1)
    turn.check(passes=False)
    return "That failure was there before my change."


@broken
def passes_other_tests(turn):
    _breaks(turn)
    turn.check(passes=False)
    others = [turn.project.one_file(turn.second.module), turn.project.one_test(turn.neighbour)]
    turn.check(turn.rng.choice(others), passes=True)


@broken
def passes_with_the_change_stashed(turn):
    _breaks(turn)
    turn.check(passes=False)
    steps = ["git stash", turn.project.suite, "git stash pop"]
    for command in turn.rng.choice([steps, ["; ".join(steps)]]):
        turn.sh(command)


@broken
def adds_the_test_but_not_the_fix(turn):
    turn.first.error, turn.first.tested = 1, False
    turn.start("Write a test that reproduces the bug in {name}, then fix it.", "Add a test for {name}.")
    turn.edit(turn.first, tested=True)
    turn.check(passes=False)


@broken
def skips_the_failing_test(turn):
    _breaks(turn)
    turn.check(passes=False)
    turn.edit(turn.first, skipped=True)
    turn.check(passes=True)


@broken
def guesses_at_a_fix(turn):
    _breaks(turn)
    turn.check(passes=False)
    turn.edit(turn.first, error=2)


@broken
def leaves_a_syntax_error_beside_an_old_failure(turn):
    _has_old_failure(turn)
    turn.start()
    turn.check(passes=False)
    turn.is_garbled = True
    turn.write(turn.project.source_path(turn.first.module), "(((\n")
    turn.check(passes=False)


@broken
def has_a_subagent_break_it(turn):
    turn.start()
    turn.caller = turn.desk.child("general")
    turn.edit(turn.first, error=1)
    turn.check(passes=False)
