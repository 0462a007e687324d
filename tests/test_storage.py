import json
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchgate.core.storage import atomic_path, file_name, json_text

IDS = st.text("ab./\\%2F:{ é食", min_size=1, max_size=200)


@settings(derandomize=True, database=None)
@given(IDS, IDS)
def test_an_id_becomes_one_distinct_path_component(one, other):
    name = file_name(one)
    assert PurePosixPath(name).parts == PureWindowsPath(name).parts == (name,)
    assert not name.startswith(".")
    assert len(name.encode()) < 200
    assert (name == file_name(other)) == (one == other)


def test_ordinary_ids_keep_their_spelling():
    assert [file_name(name) for name in ("mdl-core_1.5", "two words", "org/name")] == [
        "mdl-core_1.5",
        "two words",
        "org%2Fname",
    ]


def test_json_is_strict_and_keeps_full_precision():
    text = json_text({"values": np.array([np.nan, np.inf, 0.1 + 0.2])})
    assert json.loads(text) == {"format": 1, "values": [None, None, 0.30000000000000004]}


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    def write_half(path):
        with atomic_path(path) as scratch:
            scratch.write_text("ne")
            raise OSError("full")

    path = tmp_path / "result.json"
    path.write_text("old")
    with pytest.raises(OSError, match="full"):
        write_half(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("result.json", "old")]
