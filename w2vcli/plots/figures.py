"""Setting up and saving a figure: one style, users' text as typed, and an atomic write."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import PathLike, atomic_write, check_output
from w2vcli.base.progress import log

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#56b4e9", "#6a3d9a", "#555555")
FORMATS: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}  # undated
INCHES = (2, 40)  # the shortest and longest side that may be asked for
FONT = "DejaVu Sans"  # comes with matplotlib
STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "figure.dpi": 150,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType, since journals refuse Type 3
    "svg.fonttype": "none",  # words stay text, which can be searched and is drawn with the viewer's fonts
    "svg.hashsalt": "w2v",
    "text.parse_math": False,  # $x$ is a word. A log axis needs a formatter that writes no TeX.
}
_NO_ROOM = "constrained_layout not applied"
_SHAPELESS = re.compile(r"[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # these include all that XML forbids


@dataclass(frozen=True)
class Picture:
    """A file to draw, with a title above all else in it, and its width and height in inches."""

    path: Path
    title: str | None = None
    size: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))
        if self.size and not all(INCHES[0] <= side <= INCHES[1] for side in self.size):
            raise SettingsError(f"--size is in inches, from {INCHES[0]} to {INCHES[1]} a side, as in 8x5.")

    @classmethod
    def of(cls, target: Target) -> Picture:
        return target if isinstance(target, Picture) else cls(Path(target))

    @property
    def format(self) -> str:
        return self.path.suffix.lower()[1:]


Target = PathLike | Picture


def color(number: int) -> str:
    return COLORS[number % len(COLORS)]


def label(text: str, longest: int = 48) -> str:
    """Users' text, with what has no shape spelt out, and the middle of an overlong one left out."""
    text = _SHAPELESS.sub(lambda found: ascii(found[0])[1:-1], text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-longest // 2 + 1 :]}"


def check_picture(target: Target, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, a picture that can't be drawn or written."""
    picture = Picture.of(target)
    if picture.format not in FORMATS:
        raise SettingsError(f"The name of a picture must end in .pdf, .png or .svg, and {picture.path} does not.")
    if find_spec("matplotlib") is None:
        raise W2VError("Drawing needs matplotlib. Install it with: pip install matplotlib  (the extra 'w2vcli[plot]')")
    check_output(picture.path, inputs)


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Installed fonts that together hold the text's characters, and the characters that none holds."""
    from matplotlib.font_manager import fontManager, get_font

    fonts, missing = [], set(text)
    for entry in sorted(fontManager.ttflist, key=lambda entry: (entry.name != FONT, entry.name)):
        if missing and entry.style == "normal" and entry.weight == 400 and "Last Resort" not in entry.name:
            with suppress(OSError, RuntimeError):  # matplotlib's list may name a font that is gone
                face = get_font(entry.fname)
                if held := {letter for letter in missing if face.get_char_index(ord(letter))}:
                    fonts.append(entry.name)
                    missing -= held
    return [*dict.fromkeys([FONT, *fonts]), "sans-serif"], missing


@contextmanager
def figure(target: Target, size: tuple[float, float], words: Iterable[str] = ()) -> Iterator[Figure]:
    """A figure of `size` inches, unless the target has its own, saved when the block ends.

    Pass the users' text in it as `words`, to choose fonts.
    """
    check_picture(picture := Picture.of(target))
    from matplotlib import style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    title = [label(line, 300) for line in (picture.title or "").splitlines()]
    fonts, missing = _fonts_for("".join([*map(label, words), *title]))
    if missing and picture.format != "svg":
        log.info("No installed font has %s. Install one that does, or draw an .svg.", " ".join(sorted(missing)[:5]))
    settings = STYLE | {"font.family": fonts, "axes.prop_cycle": cycler(color=COLORS)}
    with style.context(settings, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        warnings.filterwarnings("error", _NO_ROOM)
        drawing = Figure(figsize=picture.size or size, layout="constrained")
        FigureCanvasAgg(drawing)
        if title:
            drawing.suptitle("\n".join(title), fontsize=14, fontweight="bold", wrap=True)
        try:
            yield drawing
            with atomic_write(picture.path) as file:
                drawing.savefig(file, format=picture.format, metadata=FORMATS[picture.format])
        except UserWarning as warning:
            if not str(warning).startswith(_NO_ROOM):
                raise
            raise SettingsError(f"The labels leave no room for the plot in {picture.path}. Raise --size.") from None
    log.info("Drew %s.", picture.path)
