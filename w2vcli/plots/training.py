"""What a training log shows: the loss, and the cosines of watched pairs."""

import math
from collections.abc import Sequence

from w2vcli.base.errors import W2VError
from w2vcli.plots.figures import COLORS, Target, color, figure, label
from w2vcli.plots.logs import TrainingLog

MAX_PAIRS = 200
DASHES = ("-", "--", ":", "-.")


def draw_loss(logs: Sequence[TrainingLog], target: Target) -> None:
    """Each kind of loss has a panel and a scale of its own."""
    kinds = list(dict.fromkeys(log.loss for log in logs))
    with figure(target, (8, 1.5 + 3 * len(kinds)), [log.name for log in logs]) as drawing:
        panels = drawing.subplots(len(kinds), sharex=True, squeeze=False)[:, 0]
        for axes, kind in zip(panels, kinds, strict=True):
            lines, names = [], []
            for number, log in enumerate(logs):
                if log.loss == kind:
                    times, losses = [log.epochs_at(step) for step in log.steps], [step.loss for step in log.steps]
                    lines += axes.plot(times, losses, marker="." * (len(losses) < 50), color=color(number))
                    names.append(label(log.name) + " (unfinished)" * (not log.finished))
            unit = "window" if kind.startswith("CBOW") else "pair"
            axes.set(title="Training loss" + f": {label(kind, 60)}" * bool(kind), ylabel=f"mean loss per {unit}")
            axes.grid()
            axes.legend(lines, names, loc="upper right")
        panels[-1].set(xlabel="epochs", xlim=(0, 1.01 * max(log.epochs for log in logs)))


def draw_cosines(log: TrainingLog, target: Target) -> None:
    """On the left, each pair before and after. On the right, in the same colour, how it got there."""
    if not log.before:
        raise W2VError(f"{log.name} has no watched pairs. Train with, say, `--watch three:four --log FILE`.")
    if len(log.before) > MAX_PAIRS:
        raise W2VError(f"{log.name} has {len(log.before):,} pairs, and a picture holds {MAX_PAIRS}. Watch fewer.")
    names = [f"{label(a, 24)} : {label(b, 24)}" for a, b in log.before]
    words = [word for pair in log.before for word in pair]
    with figure(target, (11, max(4, 1.5 + 0.32 * len(names))), words) as drawing:
        ends, course = drawing.subplots(1, 2)
        steps = [step for step in log.steps if step.cosines]
        times = [0, *map(log.epochs_at, steps)]
        for row, (pair, before) in enumerate(log.before.items()):
            after = log.after.get(pair, math.nan)
            style = {"color": color(row), "linestyle": DASHES[row // len(COLORS) % len(DASHES)]}
            ends.plot([before, after], [row, row], **style)
            for value, other, fill in ((before, after, "white"), (after, before, color(row))):
                side = 1 if (value, fill != "white") > (other, fill == "white") else -1
                ends.plot(value, row, "o", color=color(row), markerfacecolor=fill)
                place = {"textcoords": "offset points", "ha": "left" if side > 0 else "right", "va": "center"}
                ends.annotate(f"{value:.2f}", (value, row), (7 * side, 0), fontsize=9, **place)
            course.plot(times, [before, *(step.cosines.get(pair, math.nan) for step in steps)], **style)
        ends.set_yticks(range(len(names)), names)
        title = f"Before (○) and {'after training' if log.finished else 'so far'} (●)"
        ends.set(title=title, xlabel="cosine", ylim=(len(names) - 0.5, -0.5), xmargin=0.16)
        ends.grid(axis="x")
        course.set(title="During training", xlabel="epochs", ylabel="cosine", xlim=(0, log.epochs))
        course.grid()
