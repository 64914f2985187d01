import bz2
import gzip
import io
import lzma
import zipfile

from xopen import xopen


def _zip(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("text", content)
        archive.writestr("__MACOSX/._text", b"\0")
    return packed.getvalue()


def _zstd(content):
    with xopen(packed := io.BytesIO(), "wb", format="zst", threads=0) as file:
        file.write(content)
    return packed.getvalue()


PACKERS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress, "zstd": _zstd, "zip": _zip}
