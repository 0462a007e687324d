import base64
import json
import shutil
import stat

import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from benchgate.board import BreachError
from benchgate.board.guards.keys import (
    PASSPHRASE_VARIABLE,
    public_text,
    read_private_key,
    read_public_key,
    sign,
    write_key_pair,
)
from benchgate.board.guards.neutrality import register
from benchgate.board.guards.rescoring import import_rescoring, rescore
from benchgate.board.releases.create import rotate
from benchgate.board.server import withdraw
from benchgate.board.store.ledger import writing
from benchgate.board.store.records import ReScoring
from benchgate.board.verification import verify
from benchgate.core.errors import InputError
from support.board_stage import board_command


@pytest.fixture
def house(stage):
    """The operator's registered model, posted behind a rival's and not yet re-scored."""
    stage.open(operator="The Lab", steward=True).submit(stage.answers(0.6), model="rival")
    stage.registration = register(stage.board, "house")
    stage.row = stage.submit(stage.answers(0.9), model="house", submitter="the lab")
    return stage


def record_of(stage, key=None, **options):
    copy = shutil.copytree(stage.board, stage.folder / "copy", dirs_exist_ok=True)
    rescore(copy, key or stage.key, stage.folder / "record.json", **options)
    return stage.folder / "record.json"


def edited(stage, change, key=None):
    file = record_of(stage)
    record = json.loads(file.read_text())
    statement = json.loads(record["statement"])
    change(statement["values"]["2"])
    record["statement"] = json.dumps(statement)
    if key:
        record["signature"] = sign(read_private_key(key), record["statement"])
    file.write_text(json.dumps(record))
    return file


def test_the_operators_row_is_ranked_once_it_is_rescored(house):
    assert house.row.pre_registration_id == house.registration.pre_registration_id
    assert house.ranks() == [("rival", 1), ("house", None)]
    failed = board_command("verify", house.board)
    assert failed.exit_code == 4
    assert "Row 2 ('house', release 1): the operator's model awaits" in failed.stderr
    record = record_of(house)
    house.submit(house.answers(0.5), model="meanwhile")
    assert board_command("rescore", house.board, "--import", record).exit_code == 0
    assert house.ranks() == [("house", 1), ("rival", 2), ("meanwhile", 3)]
    assert board_command("verify", house.board).exit_code == 0


def test_without_registration_no_rescoring_helps(stage):
    stage.open(operator="lab", steward=True).submit(submitter="lab")
    import_rescoring(stage.board, record_of(stage))
    with pytest.raises(InputError, match="too late"):
        register(stage.board, "M")
    assert stage.ranks() == [("m", None)]
    assert "not registered before" in verify(stage.board).breaches[0]
    withdraw(stage.board, 1, "not registered")
    assert verify(stage.board).passed
    assert stage.view().document()["withdrawn"] == [{"row": 1, "reason": "not registered"}]


def test_with_no_key_the_operators_rows_stay_unranked(stage):
    register(stage.open(operator="lab").board, "m")
    stage.submit(submitter="lab")
    assert stage.ranks() == [("m", None)]
    assert not verify(stage.board).passed


def test_a_registration_covers_only_its_own_model(house):
    with pytest.raises(InputError, match="is not the registration"):
        house.submit(model="other", submitter="the lab", pre_registration_id=house.row.pre_registration_id)


@pytest.mark.parametrize(("factor", "ranked"), [(1 + 9e-7, True), (1 - 9e-7, True), (1 + 1.1e-6, False)])
def test_every_metric_must_agree_to_a_millionth(house, factor, ranked):
    record = edited(house, lambda values: values.update({"topic.accuracy": 0.9 * factor}), house.key)
    assert board_command("rescore", house.board, "--import", record).exit_code == (0 if ranked else 4)
    assert dict(house.ranks())["house"] == (1 if ranked else None)
    assert verify(house.board, rescore=False).passed == ranked


def test_the_absolute_tolerance_holds_at_zero_only(stage):
    row = stage.open().submit(stage.answers(0))
    assert not row.disagreements(row.values() | {"topic.accuracy": 1e-12})
    assert row.disagreements(row.values() | {"topic.accuracy": 2e-12})
    assert row.disagreements({"ood_avg": 0.0})
    object.__setattr__(row.ood_avg, "value", 1e-12)
    assert row.disagreements(row.values() | {"ood_avg": 1.5e-12})


def test_a_record_that_the_co_steward_did_not_sign_counts_for_nothing(house):
    write_key_pair(forger := house.folder / "forger")
    with pytest.raises(InputError, match="not the co-steward's key"):
        record_of(house, forger)
    for key in (None, forger):
        with pytest.raises(BreachError, match="does not bear the signature"):
            import_rescoring(house.board, file := edited(house, lambda values: None, key))
    record = json.loads(file.read_text())
    with writing(house.board) as ledger:
        ledger.add(ReScoring(statement=record["statement"], signature=record["signature"]), "2030")
    assert dict(house.ranks())["house"] is None
    assert "counts for nothing" in verify(house.board).breaches[0]


def test_the_co_steward_catches_a_score_that_the_operator_raised(house):
    house.sql("UPDATE log SET body = replace(body, ':0.9,', ':0.99,') WHERE number = 4")
    house.mend_chain()
    result = board_command("rescore", house.board, "--key", house.key, "--out", house.folder / "record.json")
    assert result.exit_code == 4
    assert "posted as 0.99 and re-scored as 0.9" in result.stdout


def test_history_cannot_be_rewritten_under_a_signature(house):
    import_rescoring(house.board, record_of(house))
    house.sql("UPDATE log SET body = replace(body, 'rival', 'loser')")
    house.mend_chain()
    assert dict(house.ranks())["house"] is None
    assert "does not continue" in verify(house.board).breaches[0]


def test_each_release_needs_its_own_rescoring_under_its_own_key(house):
    import_rescoring(house.board, record := record_of(house))
    rotate(house.board, co_steward_key=write_key_pair(successor := house.folder / "successor"))
    house.submit(house.board / "bundles" / "2", model="house", submitter="the lab")
    import_rescoring(house.board, record)
    assert house.ranks() == [("house", None)]
    with pytest.raises(InputError, match="not the co-steward's key"):
        record_of(house)
    import_rescoring(house.board, record_of(house, successor))
    assert (house.ranks(), house.ranks(1)) == ([("house", 1)], [("house", 1), ("rival", 2)])
    assert verify(house.board).passed


@pytest.mark.parametrize(
    ("encoding", "public_form", "private_form"),
    [
        (forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo, forms.PrivateFormat.PKCS8),
        (forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH, forms.PrivateFormat.OpenSSH),
    ],
)
def test_standard_keys_are_read_and_others_refused(tmp_path, encoding, public_form, private_form):
    key, public, private = ed25519.Ed25519PrivateKey.generate(), tmp_path / "key.pub", tmp_path / "key"
    public.write_bytes(key.public_key().public_bytes(encoding, public_form) + b"\r\n")
    private.write_bytes(key.private_bytes(forms.Encoding.PEM, private_form, forms.NoEncryption()))
    assert read_public_key(public) == public_text(read_private_key(private).public_key())
    with pytest.raises(InputError, match="is a private key"):
        read_public_key(private)
    public.write_bytes(ec.generate_private_key(ec.SECP256R1()).public_key().public_bytes(encoding, public_form))
    with pytest.raises(InputError, match="not an Ed25519 key"):
        read_public_key(public)


def test_a_new_key_is_private_and_takes_a_passphrase(tmp_path, monkeypatch):
    monkeypatch.setenv(PASSPHRASE_VARIABLE, "open sesame")
    public = write_key_pair(private := tmp_path / "key")
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert public_text(read_private_key(private).public_key()) == read_public_key(public)
    with pytest.raises(InputError, match="never overwritten"):
        write_key_pair(private)
    monkeypatch.delenv(PASSPHRASE_VARIABLE)
    with pytest.raises(InputError, match=PASSPHRASE_VARIABLE):
        read_private_key(private)


def test_a_hardware_key_is_refused(tmp_path):
    point = ed25519.Ed25519PrivateKey.generate().public_key().public_bytes_raw()
    parts = (b"sk-ssh-ed25519@openssh.com", point, b"ssh:")
    blob = b"".join(len(part).to_bytes(4) + part for part in parts)
    (tmp_path / "key.pub").write_bytes(parts[0] + b" " + base64.b64encode(blob))
    with pytest.raises(InputError, match="hardware key"):
        read_public_key(tmp_path / "key.pub")
