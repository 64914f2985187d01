import click

from w2vcli.base import downloads
from w2vcli.cli import output

_SETS = "\n".join(f"  {name:<17}{download.summary}" for name, download in downloads.DOWNLOADS.items())


@click.command("fetch", epilog=f"\b\nData sets:\n{_SETS}")
@click.argument("names", metavar="NAME...", nargs=-1, required=True, type=click.Choice(list(downloads.DOWNLOADS)))
@output.json_option
def command(names: tuple[str, ...], as_json: bool) -> None:
    """Download text8 or an evaluation set, check it, and print its path.

    text8 goes into the current folder. The evaluation sets go into the cache, where `w2v eval` finds them. A file that
    is already there and right is not downloaded again.

    \b
    Example:
      w2v fetch text8 questions-words wordsim353
    """
    paths = {}
    for name in names:
        with output.progress_bar() as on_progress:
            paths[name] = str(downloads.fetch(name, on_progress))
        if not as_json:
            print(paths[name])
    if as_json:
        output.show_json(paths)
