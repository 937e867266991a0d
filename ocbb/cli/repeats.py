"""Refusing an option that is given twice, where Click would silently keep the last value."""

from collections import Counter
from collections.abc import Sequence

import click


def refuse_repeated_options(command: click.Command, words: Sequence[str], parent: click.Context) -> None:
    """Check the words that follow a command, and those of its subcommands."""
    context = command.context_class(command, parent=parent, resilient_parsing=True, **command.context_settings)
    _, rest, order = command.make_parser(context).parse_args(list(words))
    for option, times in Counter(order).items():
        if times > 1 and isinstance(option, click.Option) and _keeps_one_value(option):
            names = "/".join([max(option.opts, key=len), *option.secondary_opts[:1]])
            raise click.UsageError(f"{names} is given {times} times, and takes one value. Give it once.")
    if isinstance(command, click.Group) and rest and (subcommand := command.get_command(context, rest[0])):
        refuse_repeated_options(subcommand, rest[1:], context)


def _keeps_one_value(option: click.Option) -> bool:
    is_plain_switch = option.is_flag and not option.secondary_opts
    return not (option.multiple or option.count or is_plain_switch)
