"""A model's file: a zip archive of JSON and arrays. Users keep these, so a change needs a new version."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeAlias
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from zslbench.api.errors import InputError, as_input_error
from zslbench.catalog.catalog import PathLike
from zslbench.model.training import Calibration, Origin
from zslbench.records.store import write_whole

FORMAT_VERSION = 2
_HEADER = "model.json"

Arrays: TypeAlias = Callable[[str], NDArray[Any]]  # by the name of their member


class SavedPart(BaseModel):
    name: str  # the plugin's, or else the class's
    is_built_in: bool
    module: str
    qualname: str
    settings: dict[str, Any]
    epoch: int
    estimator: Any = None  # a scikit-learn regressor's, among the nodes


class Header(BaseModel):
    format_version: Literal[1, 2] = 2
    zslbench: str
    origin: Origin
    parts: list[SavedPart]
    seed: int
    params: dict[str, Any]
    generalised: bool
    penalty: float
    class_names: list[str]
    columns: list[str] | None  # None for a similarity graph
    joint: bool
    arrays: dict[str, str]  # by purpose, the member that holds each
    nodes: list[Any] = []
    scorer: Any = None  # among the nodes; None if it is no plain data
    # Format 1 has none of these.
    calibration: Calibration | None = None
    whitening: Any = None  # of examples, among the nodes
    examples: dict[str, int] = {}  # how many each class has


def write(path: PathLike, header: Header, members: dict[str, NDArray[Any]]) -> None:
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr(_HEADER, json.dumps(header.model_dump()))
        for name, array in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    with as_input_error(f"Cannot write the model to {path}", OSError):
        write_whole(Path(path).expanduser(), content.getvalue())


def read(path: Path) -> tuple[Header, Arrays]:
    try:
        with ZipFile(path) as archive:
            fields = json.loads(archive.read(_HEADER))
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} has a newer format than {FORMAT_VERSION}. Upgrade zslbench.")
            members = {name: _array(archive, name) for name in archive.namelist() if name != _HEADER}
            return Header.model_validate(fields), members.__getitem__
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, its decompressors and NumPy each have errors of their own
        raise InputError(
            f"{path} is not a whole model, as `zslbench fit` and Model.save write them."
        ) from error


def _array(archive: ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # and the checksum is verified only at the end
            raise ValueError(f"{name} is longer than its array")
    return array


def check_replaceable(path: Path) -> None:
    """Raise InputError if the path exists and is not a model, so that `fit` fails before it trains."""
    with suppress(Exception), ZipFile(path) as archive:
        if _HEADER in archive.namelist():
            return
    if path.exists():
        raise InputError(f"{path} exists and is no model. Name another file to write.")
