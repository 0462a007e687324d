"""What the page offers is enough to submit, and holds nothing secret."""

import json
import runpy
import shutil
import zipfile

import pytest

from benchgate.board import SubmissionValidator
from benchgate.board.publishing import downloads
from benchgate.board.publishing.export import export
from benchgate.board.publishing.site import site_files
from benchgate.board.releases.create import rotate
from benchgate.board.service.settings import Service
from benchgate.board.service.site import take_snapshot
from benchgate.core.errors import InputError
from support.board_stage import LABELS, board_command
from support.pet_board import pet_stage

SPANS = {"type": "spans", "target": "tags", "metrics": "span_f1"}
FORECASTS = {"series": "shop", "time": "week", "target": "sales", "anchors": {"worst": 200, "best": 0}}
TASKS = {
    "labels": {},
    "probabilities": {"metrics": ["auc", "log_loss"], "anchors": {"worst": 0.5, "best": 1}},
    "label sets": {"metrics": "micro_f1", "separator": "|"},
    "numbers": {"target": "x", "metrics": "mae", "anchors": {"worst": 9, "best": 0}},
    "positions": {"type": "position", "target": ["x", "y"], "metrics": "mae", "anchors": {"worst": 9, "best": 0}},
    "text": {"type": "text", "metrics": "exact_match"},
    "pairs": {"paired": True, "target": [], "metrics": "r@1", "inputs": {"allowed": ["text", "audio"]}},
    "conditions": {"conditions": ["full", "blank"]},
    "spans of words": SPANS | {"inputs": {"allowed": ["text", "words"]}},
    "spans of JSON lists": SPANS | {"inputs": {"allowed": ["dumped"]}},
    "spans of Python's lists": SPANS | {"inputs": {"allowed": ["printed"]}},
    "forecasts": FORECASTS | {"metrics": "smape"},
    "quantiles": FORECASTS | {"metrics": ["smape", {"name": "interval_coverage", "nominal": 0.9}]},
    "spans of typed lists": SPANS | {"inputs": {"allowed": ["typed"]}},
    "references": {"type": "text", "target": "typed", "metrics": "exact_match"},
    "latency": {"metrics": ["accuracy", "latency_p95"]},
    "declared classes": {"metrics": ["accuracy", "log_loss"], "labels": [*LABELS, "rare"]},
    "paths": {
        "target": [],
        "metrics": ["DeltaT_arr_s", "r_phi", "epsilon_flux"],
        "path": {"c_ref": 2, "f_s": 0.1, "lambda_ref": 1},
        "anchors": {"worst": 1, "best": 0},
    },
}


def fields_of(at, row):
    words = ["it's", '"so"', "a,b", "[", "end"][: 1 + at % 5]
    week = at + 1000 * ("train", "val", "test").index(row["split"])
    path = {"gamma_ell": f"[{at + 1}, {at + 2}]", "d_ell": "[1, 1]", "n_eff": "[1, 2]", "flux_in": 2}
    sentence = {"words": " ".join(words), "dumped": json.dumps(words), "printed": repr(words), "typed": words}
    tags = " ".join(["B-PET", *["O"] * (len(words) - 1)])
    # Most of the history is gaps, so that the first published cell is no answer.
    series = {"shop": at % 4, "week": week, "sales": "" if row["split"] != "test" and at % 3 else 1 + at % 7}
    return {"x": at % 7, "y": at % 5, "sound": f"s{at}", "tags": tags} | path | sentence | series


@pytest.fixture
def stage(tmp_path):
    return pet_stage(tmp_path, test=40)


def offered(stage, **options):
    export(stage.board, stage.folder / "site", **options)
    found = {}
    for path in (stage.folder / "site").glob("downloads/*"):
        with zipfile.ZipFile(path) as archive:
            found[path.stem] = {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}
    return found


@pytest.mark.parametrize("kind", TASKS)
def test_the_sample_bundle_is_valid_and_the_sample_code_writes_it(stage, kind):
    stage.gold = [row | fields_of(at, row) for at, row in enumerate(stage.gold)]
    stage.plan["datasets"]["pets"]["fields"] |= {"audio": ["sound"]} | {
        name: [name] for name in ("words", "dumped", "printed", "typed")
    }
    stage.task |= TASKS[kind]
    bundle = offered(stage.open(rules={"accept": "both"}))["sample-bundle"]
    for path in (stage.folder / "site" / "downloads").iterdir():
        shutil.unpack_archive(path, stage.folder / path.stem)
    assert set(SubmissionValidator(stage.made.release).validate(stage.folder / "sample-bundle").files) == set(bundle)
    output = stage.bundle()
    runpy.run_path(stage.folder / "sample-code" / "main.py")["main"](stage.folder / "views", output)
    assert {file.name: file.read_bytes().decode() for file in output.iterdir()} == bundle


def test_views_have_test_inputs_and_no_test_answers(stage):
    files = offered(stage.open())
    assert set(files) == {"views", "sample-bundle"}
    test = files["views"]["topic/test.jsonl"]
    assert test.count("test note") == 40
    assert [secret for secret in (*LABELS, "r000") if secret in test] == []
    shutil.unpack_archive(stage.folder / "site" / "downloads" / "sample-bundle.zip", stage.folder / "sample")
    assert stage.submit(stage.folder / "sample").row == 1


def test_a_board_of_code_never_offers_its_test_inputs(stage):
    assert "test note" in str(offered(stage.open()))
    rotate(stage.board, rules={"accept": "code"})
    assert offered(stage, release=1) == {}
    files = offered(stage)
    assert "val note" in str(files["views"])
    assert "test note" not in str(files)
    hidden = (stage.view().release.views() / "topic" / "test.jsonl").read_text()
    keys = [line.split(",")[0] for line in files["sample-bundle"]["topic.csv"].splitlines()[1:]]
    assert keys
    assert [key for key in keys if key in hidden] == []


def test_a_task_with_no_view_gets_a_made_up_row(stage):
    del stage.task["inputs"]
    assert offered(stage.open()) == {"sample-bundle": {"topic.csv": "id,prediction\r\nID,0\r\n"}}


def test_forecasts_with_no_view_get_their_series_and_time(stage):
    stage.gold = [row | fields_of(at, row) for at, row in enumerate(stage.gold)]
    stage.task |= TASKS["quantiles"]
    del stage.task["inputs"]
    header = offered(stage.open())["sample-bundle"]["topic.csv"].split()[0]
    assert header == "shop,week,prediction,q0.05,q0.95"
    with pytest.raises(InputError, match=r"takes `shop`; `week`; `prediction`; `q0.05`, `q0.95`"):
        stage.submit(stage.bundle([{"id": "r00003", "prediction": 1}]))


@pytest.mark.parametrize("cell", ["a b", ["a", "b"]])
def test_init_warns_of_a_view_that_code_cannot_read(stage, cell):
    stage.gold = [row | {"note": cell} for row in stage.gold]
    warnings = stage.open(rules={"accept": "code"}).made.warnings
    assert any("pyarrow" in warning for warning in warnings) == isinstance(cell, list)


def test_views_that_train_on_each_others_test_rows_are_withheld(stage):
    swapped = {"train": "test", "test": "train", "val": "val"}
    stage.gold = [row | {"other": swapped[row["split"]]} for row in stage.gold]
    stage.plan["tasks"].append(stage.task | {"id": "swapped", "split_column": "other"})
    assert "views" not in offered(stage.open())


def test_downloads_can_be_left_out(stage):
    assert offered(stage.open())
    board_command("export", stage.board, "--out", stage.folder / "site", "--no-downloads")
    assert not (stage.folder / "site" / "downloads").exists()
    assert "downloads/" not in (stage.folder / "site" / "index.html").read_text()


def test_served_downloads_are_the_exported_ones_and_are_made_once(stage, monkeypatch):
    offered(stage.open())
    views = site_files(stage.view(), served=True)["downloads/views.zip"]
    views.write_bytes(b"cut short")
    files = site_files(stage.view(), served=True)
    assert views.read_bytes() == (stage.folder / "site" / "downloads" / "views.zip").read_bytes()
    monkeypatch.delattr(downloads, "write_kit")
    assert site_files(stage.view(), served=True) == files


def test_the_address_must_be_a_web_address(stage):
    with pytest.raises(InputError, match="no web address"):
        export(stage.open().board, stage.folder / "site", url="javascript:alert(1)")


def test_a_service_can_keep_the_downloads_to_itself(stage):
    files = take_snapshot(Service(stage.open().board, 1, downloads=False)).files
    page = files["index.html"].content.decode()
    assert ("downloads/" in f"{list(files)} {page}", "topic.csv" in page) == (False, True)


def test_a_service_notices_that_the_cache_was_deleted(stage):
    service = Service(stage.open().board, 1)
    first = take_snapshot(service)
    shutil.rmtree(stage.board / "cache")
    assert (first.is_whole, take_snapshot(service).is_whole) == (False, True)
