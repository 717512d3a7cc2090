"""Errors that a user can mend."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class SotkitError(Exception):
    """Something is wrong with the input or the set-up, and the message says what."""


def unknown(kind: str, name: str, known: Iterable[str]) -> SotkitError:
    """The error for a mistyped name, with the nearest valid one."""
    known = sorted(known)
    completions = [each for each in known if each.startswith(name.lower())]
    nearest = completions or difflib.get_close_matches(name.lower(), known, cutoff=0.5)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Known: {', '.join(known) or 'none'}."
    return SotkitError(f"Unknown {kind} {name!r}. {hint}")


def describe(error: BaseException) -> str:
    """One message for any failure; only a fault in the code needs its type named."""
    if isinstance(error, SotkitError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"


_EXTRAS = {
    "torch": "torch",
    "onnx": "torch",
    "safetensors": "torch",
    "tensorboard": "torch",
    "huggingface_hub": "torch",
    "onnxscript": "torch",
    "transformers": "masks",
    "dask": "dask",
    "distributed": "dask",
}
_OPENCV_SYSTEM_LIBRARIES = ("libGL.so", "libglib-2.0", "libgthread-2.0", "libxcb.so")


@contextmanager
def explain_imports(extra: str | None = None) -> Iterator[None]:
    """Turn a missing extra or system library into an error that says what to install.

    `extra` is the one that holds all that the block needs.
    """
    try:
        yield
    except ImportError as error:
        if any(library in str(error) for library in _OPENCV_SYSTEM_LIBRARIES):
            raise SotkitError(
                f"OpenCV cannot load ({error}). On Debian or Ubuntu run `apt-get install libgl1 "
                "libglib2.0-0`; on Fedora, `dnf install mesa-libGL glib2`."
            ) from error
        if own := _EXTRAS.get((error.name or "").partition(".")[0]):
            raise SotkitError(
                f"This needs the package {error.name}. "
                f'In the sotkit checkout, run `pip install ".[{extra or own}]"`.'
            ) from error
        raise
