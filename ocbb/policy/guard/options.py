"""Reads the options of a command line."""

from collections.abc import Sequence


def split_git(words: Sequence[str]) -> tuple[str, Sequence[str], dict[str, str]]:
    """Return the subcommand, its arguments, and the settings given with -c."""
    index, settings = 1, {}
    while index < len(words) and words[index].startswith("-"):
        if words[index] == "-c":
            name, _, value = "".join(words[index + 1 : index + 2]).partition("=")
            settings[name.lower()] = value
        index += 2 if words[index] in ("-c", "-C", "--git-dir", "--work-tree") else 1
    return "".join(words[index : index + 1]), words[index + 1 :], settings


def flags_of(arguments: Sequence[str], valued: str = "") -> set[str]:
    """Return the options, with `-am` taken apart. The letters in `valued` take a value, which is never an option."""
    found: set[str] = set()
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if word.startswith("--"):
            found.add(word.partition("=")[0])
            if word == "--message":
                next(words, None)
        elif word.startswith("-"):
            for index, letter in enumerate(word[1:], 1):
                found.add(f"-{letter}")
                if letter in valued:
                    if index == len(word) - 1:  # the value is the next word, and not the rest of this one
                        next(words, None)
                    break
    return found
