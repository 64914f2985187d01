from pathlib import Path

import click

from w2vcli.cli import asking, output


@click.command("neighbors")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@asking.vectors_option
@asking.top_option
@click.option("--all", "every_word", is_flag=True, help="List the neighbors of every word.")
@asking.among_option
@asking.limit_option
@asking.threads_option
@output.json_option
def command(
    words: tuple[str, ...],
    path: Path,
    top: int,
    every_word: bool,
    among: Path | None,
    limit: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    """List the words nearest to each WORD, by cosine.

    With no WORD, the words come from standard input, or from a prompt at a terminal.

    \b
    Example:
      w2v neighbors king paris --top 5
      w2v neighbors --all > neighbors.tsv
    """
    if every_word and words:
        raise click.UsageError("--all asks about every word. Leave out either it or the words.")
    vectors = asking.load(path, limit, threads)
    candidates = asking.read_among(among, vectors)
    if every_word:
        asking.show_ranked(vectors.all_neighbors(top=top, among=candidates, threads=threads), as_json)
        return
    asking.Session(
        split=lambda line: asking.split_names(line, vectors),
        check=vectors.__getitem__,
        answer=lambda batch: vectors.all_neighbors(batch, top, among=candidates, threads=threads),
        show=lambda answers: asking.show_ranked(answers, as_json),
    ).run(words, "a word, or several")
