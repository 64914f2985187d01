"""The command reference, made from each command's own help. `make docs` writes it to docs/commands.md."""

from collections.abc import Iterator

import click

from w2vcli.cli import main

HEAD = "# Commands\n\nThis page is each command's `--help`, as written by `make docs`.\n"


def _sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = command.context_class(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"\n## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            if found := command.get_command(context, child):
                yield from _sections(found, child, context)


def reference() -> str:
    return HEAD + "".join(_sections(main, "w2v", None))


if __name__ == "__main__":
    print(reference(), end="")
