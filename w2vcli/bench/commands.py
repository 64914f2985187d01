"""Every command and its Python call, on inputs of several sizes, beside the peers' equivalents."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from statistics import median

from w2vcli.base.errors import SettingsError
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.bench import inputs, trainers
from w2vcli.bench.cases import CLICK_AND_RICH, GENSIM_IMPORTS, HELP, Case, cases
from w2vcli.bench.files import Files, Size
from w2vcli.bench.peers import warm_gensim
from w2vcli.bench.processes import W2V, Run, RunError, alternate, median_ratio, python, run
from w2vcli.bench.trainers import GENSIM, US
from w2vcli.runs.inputs import Choice

COMMAND, CALL = "command", "Python"  # a whole process, or one call inside it


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float  # the median
    peak_bytes: int  # of the whole process
    ratio: float  # the median over the rounds of its time ÷ ours


@dataclass(frozen=True)
class Row:
    case: str
    form: str
    input: str
    seconds: float
    peak_bytes: int
    ratio: float | None  # to the fastest peer
    peers: list[Timing]  # the fastest first


@dataclass(frozen=True)
class Survey:
    threads: int
    runs: int
    rows: list[Row]  # the worst ratio first
    failures: list[str]


def _script(imports: str, code: str) -> list[str]:
    """A process that prints how long its last line took."""
    *before, call = code.split("\n")
    lines = [imports, "from time import perf_counter", *before, "began = perf_counter()", call]
    return python("\n".join([*lines, "print(perf_counter() - began)"]))


def _contenders(name: str, case: Case, programs: Mapping[str, str], gensim: bool) -> dict[tuple[str, str], list[str]]:
    """The processes to run, by form and contender. gensim's one script serves for both forms."""
    found = {}
    if case.command:
        found[COMMAND, US] = [*W2V, *case.command.split()]
    if case.call:
        found[CALL, US] = _script(case.imports, case.call)
    if case.gensim and gensim:
        found[CALL, GENSIM] = _script(GENSIM_IMPORTS, case.gensim)
    if name == HELP:
        found[COMMAND, "Click+rich"] = python(CLICK_AND_RICH)
    for peer in case.programs.keys() & programs.keys():
        found[COMMAND, peer] = [programs[peer], *case.programs[peer].split()]
    return found


def _rows(name: str, size: Size, runs: Mapping[tuple[str, str], list[Run]]) -> list[Row]:
    shown = "-" if size is None else f"{size:,} tokens" if isinstance(size, int) else f"{size[0]:,} × {size[1]:,}"
    rows = []
    for form in (form for form in (COMMAND, CALL) if (form, US) in runs):
        entered = {who: own for (kind, who), own in runs.items() if kind == form or who == GENSIM}
        times = {who: [r.seconds if form == COMMAND else float(r.output) for r in own] for who, own in entered.items()}
        ours, *peers = (
            Timing(who, median(own), max(r.peak_bytes for r in entered[who]), median_ratio(own, times[US]))
            for who, own in sorted(times.items(), key=lambda item: (item[0] != US, median(item[1])))
        )
        rows.append(Row(name, form, shown, ours.seconds, ours.peak_bytes, peers[0].ratio if peers else None, peers))
    return rows


def survey(
    choice: Choice,
    names: Sequence[str],
    *,
    tokens: Sequence[int],
    shapes: Sequence[tuple[int, int]],
    programs: Mapping[str, str],
    without: Collection[str],
    runs: int,
    threads: int,
    on_progress: OnProgress = ignore_progress,
) -> Survey:
    """Cases that read text get the first `tokens` of the corpus, and the others random vectors of each of `shapes`."""
    table = cases(threads)
    known = sorted({peer for case in table.values() for peer in case.programs})
    if programs.keys() - known:
        raise SettingsError(f"Here --peer takes only the names {', '.join(known)}. `w2v bench peers` takes any.")
    programs = {name: path for name, path in trainers.locate(programs).items() if name not in without}
    gensim = GENSIM not in without and trainers.has_gensim()
    if "plot" in names and not find_spec("matplotlib"):
        log.info("matplotlib is not installed, so the case plot is left out.")
        names = [name for name in names if name != "plot"]

    by_vectors = [name for name in names if table[name].reads_vectors]
    by_text = [name for name in names if name not in (*by_vectors, HELP)]
    corpus = inputs.read_every_token(choice, on_progress) if by_text else None
    work: dict[Size, list[str]] = {min(size, corpus.tokens_read): by_text for size in tokens} if corpus else {}
    work.update(dict.fromkeys(shapes, by_vectors))
    work[None] = [HELP] * (HELP in names)

    rows, failures, done = [], [], 0
    for size, chosen in work.items():
        with inputs.scratch_folder() as folder:
            files = Files(folder, size, corpus, threads)
            warm_gensim([GENSIM] * (gensim and not done), folder)
            for name in chosen:
                on_progress(Progress("timing", done, sum(map(len, work.values())), "cases"))
                contenders = _contenders(name, table[name], programs, gensim)
                timed: dict[tuple[str, str], list[Run]] = {key: [] for key in contenders}
                for key in (key for n in range(runs) for key in alternate(list(contenders), n) if key in timed):
                    try:
                        files.provide(contenders[key])
                        timed[key].append(run(contenders[key], folder, ours=key[1] == US))
                    except RunError as error:
                        failures.append(f"{key[1]} failed in {name}: {error}")
                        del timed[key]
                rows += _rows(name, size, timed)
                done += 1
    return Survey(threads, runs, sorted(rows, key=lambda row: row.ratio or float("inf")), failures)
