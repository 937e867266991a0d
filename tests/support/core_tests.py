"""A pytest plugin that picks the tests for macOS and Windows: `pytest -p tests.support.core_tests`.

The whole suite is collected, and the core tools' tests run. Paths on the command line take the place of that choice.
"""

import ctypes
import sys

import pytest

CORE = (
    "tests/hashline/test_bytes.py",
    "tests/hashline/test_writer.py",
    "tests/policy/test_windows_guard.py",
    "tests/search/test_index.py",
    "tests/serve/test_mcp.py",
    "tests/test_letter_case.py",
    "tests/test_windows.py",
    "tests/tools/test_ast_replace.py",
    "tests/tools/test_edit.py",
    "tests/tools/test_file_choice.py::test_paths_as_people_type_them",
    "tests/tools/test_glob.py",
    "tests/tools/test_grep.py",
    "tests/tools/test_read.py",
    "tests/watch/test_without_events.py",
)
# Each table has the names of tests, or of fixtures, by what they need.
LINUX_ONLY = {
    "file events, without which a scan answers just after a large change": [
        "test_an_early_stop_gives_the_same_page_and_marks_its_total",
        "test_a_models_search_looks_past_its_page_only_if_the_rest_may_fit",
        "test_one_large_file_among_many_is_counted_and_not_printed",
    ],
    "Linux's extended attributes": ["test_mode_owner_and_attributes_are_kept"],
    "a file name that is not UTF-8": ["test_odd_names_stay_one_file_and_can_be_edited"],
}
NOT_ON_WINDOWS = {
    "a shell script as a program": ["slow_search", "test_a_ripgrep_that_dies_is_an_error"],
    "file modes": ["test_what_cannot_be_read_costs_a_warning", "test_rename"],
    "a named pipe": ["test_what_is_no_text_file"],
    "resource limits or process groups": [
        "test_a_write_that_runs_out_of_room_leaves_every_file_whole",
        "test_a_kill_mid_write_leaves_the_file_whole",
    ],
}
NOT_UNDER_WINE = {
    "git": ["test_a_branch_switch", "test_random_queries_and_changes_get_the_answer_of_a_full_scan"],
    "symbolic links, which Wine only pretends to make": [
        "test_symlinks_lead_nowhere_and_depth_has_no_cap",
        "test_delete",
        "test_paths_are_the_workspaces_and_stay_inside_it",
        "test_symlinks_and_hard_links_are_kept",
        "test_a_rule_about_a_link_withholds_what_the_link_leads_to_now",
        "test_a_symlink_swapped_in_while_the_question_is_open_is_not_followed",
    ],
    "more file operations than Wine does quickly": [
        "test_random_batches_match_a_plain_model_and_report_a_true_diff",
        "test_parallel_threads_lose_nothing",
    ],
    "a rename that changes only the case, which Wine ignores": ["test_a_rename_may_change_only_the_case"],
}


def _left_out():
    tables = [] if sys.platform == "linux" else [LINUX_ONLY]
    if sys.platform == "win32":
        tables.append(NOT_ON_WINDOWS)
        if hasattr(ctypes.windll.ntdll, "wine_get_version"):
            tables.append(NOT_UNDER_WINE)
    return {name for table in tables for names in table.values() for name in names}


def pytest_collection_modifyitems(config, items):
    has_paths, left_out = config.args_source == pytest.Config.ArgsSource.ARGS, _left_out()
    chosen, others = [], []
    for item in items:
        is_wanted = has_paths or item.nodeid.startswith(CORE)
        can_run = left_out.isdisjoint([item.originalname, *item.fixturenames])
        (chosen if is_wanted and can_run else others).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = chosen
