"""Hide the file paths in a view's fields, since a name such as angry/0042.wav tells the label and the id."""

from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Rows
from benchgate.core.errors import Problems, quoted
from benchgate.core.reads import copy_input, input_exists
from benchgate.datasets.dataset import Dataset
from benchgate.tables import arrow

FOLDER = "files"
_MEDIA = (
    r"(?i)\S\.(?:wav|flac|mp3|ogg|opus|m4a|aac|aiff?|sph|png|jpe?g|gif|bmp|tiff?|webp|svg|dcm|nii|mp4|avi|mov|mkv|webm"
    r"|npy|npz|pt|h5|hdf5|mat|edf|pdf|txt)(?:\.gz)?(?:\?\S*)?\s*$"
)
_CELLS_TRIED = 20


@dataclass(frozen=True)
class FileField:
    """A column of paths, or of lists of them."""

    dataset: Dataset
    column: str
    plan_folder: Path

    @classmethod
    def if_any(cls, dataset: Dataset, column: str, plan_folder: Path) -> "FileField | None":
        """Detect a column of paths: most of its cells end like a media file, or name a file that exists."""
        field = cls(dataset, column, plan_folder)
        rows, cells = field._cells(np.arange(len(dataset.table)))
        if not arrow.is_text(cells.type) or cells.null_count == len(cells):
            return None
        filled = len(cells) - cells.null_count
        if field._is_only_a_name or 2 * arrow.matches(cells, _MEDIA).sum() > filled:
            return field
        tried = arrow.sort_order(cells)[:filled][:: max(1, filled // _CELLS_TRIED)]
        found = [field._locate(int(rows[at]), cells[at].as_py()) for at in tried.tolist()]
        return field if 2 * sum(map(bool, found)) > len(found) else None

    def disguised(self, rows: Rows, keys: pa.Array, number: int) -> tuple[pa.Array, dict[str, Path]]:
        """Rename these rows' files after their keys.

        Return the new cells, and the file that each new name stands for.
        """
        owners, cells = self._cells(rows)
        key_of = dict(zip(rows.tolist(), keys.to_pylist(), strict=True))
        names: list[str | None] = []
        files: dict[str, Path] = {}
        absent, counts = [], dict.fromkeys(key_of, 0)
        for row, cell in zip(owners.tolist(), cells.to_pylist(), strict=True):
            counts[row] += 1
            if not cell or not cell.strip():
                names.append(None)
                continue
            names.append(name := f"{FOLDER}/{key_of[row]}-{number}-{counts[row]}{_ending(cell)}")
            if self._is_only_a_name:
                continue
            if source := self._locate(row, cell):
                files[name] = source
            else:
                absent.append((row, cell))
        problems = Problems(self.dataset.table.name)
        problems.add(
            "missing_files",
            f"{quoted(self.column)} names a file that is not there",
            fix="A view holds a copy of each file under an opaque name. Give paths relative to the table or the plan.",
            examples=(f"{self.dataset.table.place(row)}: {quoted(cell)}" for row, cell in sorted(absent)),
            count=len(absent),
        )
        problems.raise_any()
        is_list = arrow.is_list(self.dataset.table.raw(self.column).type)
        return arrow.lists(arrow.strings(names), np.array([*counts.values()])) if is_list else arrow.strings(
            names
        ), files

    @property
    def _is_only_a_name(self) -> bool:
        """Hugging Face keeps a file's content in `X.bytes`, with its old name beside it in `X.path`."""
        table, content = self.dataset.table, self.column.removesuffix(".path") + ".bytes"
        return self.column.endswith(".path") and content in table.columns and not table.cells[content].null_count

    def _cells(self, rows: Rows) -> tuple[Rows, pa.Array]:
        cells = arrow.take(self.dataset.table.raw(self.column), rows)
        if arrow.is_list(cells.type):
            rows, cells = np.repeat(rows, arrow.to_numpy(pc.list_value_length(cells))), cells.flatten()
        if arrow.is_text(cells.type):
            cells = arrow.null_unless(cells, arrow.to_numpy(pc.binary_length(cells)) > 0)
        return rows, cells

    def _locate(self, row: int, cell: str) -> Path | None:
        for origin, source in zip(self.dataset.table.origins, self.dataset.spec.sources, strict=True):
            if 0 <= row < origin.rows:
                paths = (
                    folder / cell.strip()
                    for folder in (source.at(origin.file_of(row)).location.parent, self.plan_folder)
                )
                return next(filter(input_exists, paths), None)
            row -= origin.rows
        return None


def copy_files(files: dict[str, Path], folder: Path) -> list[Path]:
    """Copy files in the order of the new names and without the old times, so as not to give the old order away."""
    for name in sorted(files):
        copy_input(files[name], folder / name)
    return [folder / name for name in sorted(files)]


def _ending(cell: str) -> str:
    name = cell.strip().lower()
    ending = PurePath(name.removesuffix(".gz")).suffix
    is_format = ending[1:].isalnum() and not ending[1:].isdigit() and len(ending) <= len(".hdf5")
    return (ending if is_format else "") + (".gz" if name.endswith(".gz") else "")
