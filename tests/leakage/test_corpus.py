import bz2
import codecs
import gzip
import html
import json
import os
import random
import re
import tarfile
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchgate import InputError, check_splits
from benchgate.core import shards
from benchgate.leakage.corpus import documents, long_lines, search
from benchgate.leakage.corpus.index import build_index
from benchgate.plan.corpus import Corpus
from benchgate.scoring.audit import Inputs
from benchgate.tables.streaming import open_parquet, parquet_batches, zstd
from benchgate.workflow import corpus_batches
from support.split_cases import findings_of, offending_rows, only, plan_on

LATIN = "abcdefghijklmnopqrstuvwxyzéüñ"
SCRIPTS = {
    "latin": (LATIN, " "),
    "cyrillic": ("абвгдежзийклмнопрстуфхё", " "),
    "greek": ("αβγδεζηθικλμνξοπρσάέ", " "),
    "hangul": ("가나다라마바사한국어말글", " "),
    "han": ("".join(map(chr, range(0x4E00, 0x4F00))), ""),
    "kana": ("あいうえおがぎぐパピプカキク", ""),
    "thai": ("กขคงจฉชซญดตถทนบ", ""),
}
PAIR = ("corpus", "test")


def sentences(count, words=20, seed=0, script="latin"):
    rng, (letters, space) = random.Random(seed), SCRIPTS[script]
    return [
        space.join("".join(rng.choices(letters, k=rng.randint(2, 7))) for _ in range(words)) + "." for _ in range(count)
    ]


ITEMS = sentences(12)
BEFORE, AFTER, OTHER = sentences(3, 60, seed=1)
TEXTS = [OTHER, f"{BEFORE} {ITEMS[3]} {AFTER}", OTHER, ITEMS[7]]
PROMPT = sentences(1, 131, seed=2)[0]


def lines(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records).encode()


def parquet(records, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(records), sink, **options)
    return sink.getvalue().to_pybytes()


RECORDS = [{"id": f"doc{at}", "text": text} for at, text in enumerate(TEXTS)]
JSONL = lines(RECORDS)


def report_on(folder, content, items=ITEMS, name="web.jsonl", **corpus):
    (folder / name).write_bytes(content if isinstance(content, bytes) else lines({"text": text} for text in content))
    frame = {"split": ["test"] * len(items), "q": items}
    return check_splits(frame, text="q", corpus=[{"path": str(folder / name), **corpus}])


def found(*arguments, **options):
    return report_on(*arguments, **options).leaked_rows.tolist()


def long_window(data):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "a.jsonl": JSONL,
        "no_ending": JSONL,
        "members.json.gz": gzip.compress(JSONL[:700]) + gzip.compress(JSONL[700:]),
        "frames.jsonl.zst": b"\x50\x2a\x4d\x18\0\0\0\0" + zstd.compress(JSONL[:700]) + zstd.compress(JSONL[700:]),
        "long.jsonl.zst": long_window(JSONL),
        "windows.jsonl": codecs.BOM_UTF8 + lines(RECORDS, ensure_ascii=False).replace(b"\n", b"\r\n") + b"\r\n",
        "utf16.jsonl": lines(RECORDS, ensure_ascii=False).decode().encode("utf-16"),
        "surrogate.jsonl": JSONL.replace(b'"text": "', b'"text": "\\ud800 ').rstrip(),
        "a.parquet": parquet(RECORDS, row_group_size=3),
        "a.txt": "\n".join(TEXTS).encode(),
        "stray.txt.gz": gzip.compress(b"caf\xe9 " + "\n".join(TEXTS).encode()),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_format_gives_the_copies_and_their_places(tmp_path, name, content):
    report = report_on(tmp_path, content, name=name)
    assert report.leaked_rows.tolist() == [3, 7]
    places = re.findall(rf"{name}, (?:line|row) (\d)( \('doc\d'\))?", only(report, "contained", PAIR).summary)
    assert places == ([("2", ""), ("4", "")] if ".txt" in name else [("2", " ('doc1')"), ("4", " ('doc3')")])


def test_the_checks_that_lack_a_second_split_say_which_they_are(tmp_path):
    heads = [line.partition(":")[0] for line in str(report_on(tmp_path, TEXTS)).splitlines()]
    assert heads[:3] == ["not_checked (text)", "not_checked (near_duplicate)", "leak"]


def test_a_declared_encoding(tmp_path):
    items = sentences(3, script="han")
    assert found(tmp_path, items[1].encode("gbk"), items, name="a.txt", encoding="gbk") == [1]


def chat(text):
    half = text.index(" ", len(text) // 2)
    return [{"role": "user", "content": text[:half]}, {"role": "assistant", "content": text[half:]}]


@pytest.mark.parametrize("write", [lines, parquet])
@pytest.mark.parametrize(
    ("column", "shape"),
    [
        ("doc.body", lambda text: {"doc": {"body": text, "title": ITEMS[0]}}),
        ("doc.body", lambda text: {"doc.body": text}),
        ("messages", lambda text: {"messages": chat(text)}),
        ("messages.content", lambda text: {"messages": chat(text), "text": ITEMS[0]}),
        ("messages", lambda text: {"messages": [{"role": "user", "content": [{"type": "text", "text": text}]}]}),
        (["ask", "reply"], lambda text: {"ask": text[:50], "reply": text[50:]}),
    ],
)
def test_nested_fields_and_chats(tmp_path, write, column, shape):
    assert found(tmp_path, write([*map(shape, TEXTS)]), name="web", column=column) == [3, 7]


@pytest.mark.parametrize("script", SCRIPTS)
def test_case_punctuation_spacing_and_unicode_form_hide_nothing(tmp_path, script):
    disguises = [
        str.upper,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace(" ", ""),
        " ".join,
        lambda text: re.sub(r"(\w{3})", "\\1-\r\n", text),
        lambda text: re.sub(r"(\w{2})", "\\1\u200b“，", text),
        lambda text: text.translate({point: point + 0xFEE0 for point in range(33, 127)}),
    ]
    items, (before, after) = sentences(14, script=script), sentences(2, seed=1, script=script)
    copies = [before + disguise(item) + after for disguise, item in zip(disguises, items, strict=False)]
    assert found(tmp_path, copies, items) == list(range(7))


@pytest.mark.parametrize(
    "marked",
    [
        lambda text: html.escape(html.escape(text)),
        lambda text: text.replace(" ", "&nbsp;").upper(),
        lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
        lambda text: text.replace("é", "&eacute;").replace(" ", "<br />\n"),
        lambda text: "<p>" + re.sub(r" (\w+) ", r' <a class="x y" href="/wiki/\1">\1</a> ', text) + "</p>",
    ],
)
def test_html_hides_nothing_in_a_document_or_an_item(tmp_path, marked):
    items = [text.replace(" ", "'s & ", 3) for text in sentences(4, 8) + sentences(2, 8, script="cyrillic")]
    for on_items, on_texts in ((str, marked), (marked, str), (marked, marked)):
        report = report_on(tmp_path, [*map(on_texts, [OTHER, items[1], "", items[5]])], [*map(on_items, items)])
        assert report.leaked_rows.tolist() == [1, 5]
        assert re.findall(r"line (\d)", only(report, "contained", PAIR).summary) == ["2", "4"]


def test_what_only_looks_like_html_stays(tmp_path):
    items = ["If a<b and c>d, is R&D; or Q&A; more?", *ITEMS[:2]]
    texts = ["if a < b and c > d is R & D or Q & A more", f'<img alt="{ITEMS[0]}"> <a href="x', f'y">{ITEMS[1]}']
    assert found(tmp_path, texts, items, threshold=1) == [0, 1, 2]


@pytest.mark.parametrize("write", [lines, parquet])
def test_a_field_that_holds_json_is_searched_as_it_stands_and_decoded(tmp_path, write):
    items = [*sentences(2, script="han"), ITEMS[0].replace(" ", "\n"), json.dumps({"city": "Lima", "days": 1234567})]
    texts = ["[1] not JSON", json.dumps([{"role": "user", "content": items[1]}]), json.dumps(chat(ITEMS[0])), items[3]]
    report = report_on(tmp_path, write([{"text": text} for text in texts]), items, name="web")
    assert report.leaked_rows.tolist() == [1, 2, 3]
    assert re.findall(r"(?:line|row) (\d)", only(report, "contained", PAIR).summary) == ["2", "3", "4"]


def test_a_tar_archive_is_not_called_damaged(tmp_path):
    with pytest.raises(InputError, match="not a format that a corpus may have"):
        report_on(tmp_path, gzip.compress(tarfile.TarInfo("a.jsonl").tobuf() + JSONL), name="web.tar.gz")


def test_most_of_an_item_must_stand_together_in_one_document(tmp_path):
    items = sentences(5, 60)
    words = [item.split() for item in items]
    texts = [
        " ".join([*words[0][:30], "changed", *words[0][31:]]),
        " ".join(words[1][:30] * 3),
        " ".join(words[2][:30]),
        " ".join(words[2][30:]),
        " ".join([*words[3][:30], *[OTHER] * 5, *words[3][30:]]),
    ]
    assert found(tmp_path, texts, items) == [0]
    assert found(tmp_path, texts, items, threshold=1) == []
    assert found(tmp_path, texts, items, threshold=0.3) == [0, 1, 2, 3]


def test_short_items_must_stand_whole_and_the_shortest_are_reported(tmp_path):
    items = [
        "What is the capital of Peru?",
        "What is twelve plus 3?",
        "Yes",
        "",
        "日本の首都はどこ",
        "Who wrote Ulysses, then?",
    ]
    texts = [
        "Yes: WHAT is the capital of peru",
        "what is twelve plus 34",
        "問：日本の首都はどこですか",
        "Who wrote Ulysses",
    ]
    report = report_on(tmp_path, texts, items)
    assert report.leaked_rows.tolist() == [0, 4]
    assert only(report, "contained", PAIR).empty_rows == 2
    assert "too short" in report.warnings[-1]
    assert only(report_on(tmp_path, texts, ["Yes", "No"]), "contained", PAIR).status == "not_checked"


@pytest.mark.parametrize(
    "template",
    [
        lambda at, text: f"{PROMPT} {text}",
        lambda at, text: f"{PROMPT[:300]}\n{text}\n{PROMPT[300:]}",
        lambda at, text: f"{PROMPT} {text}" if at % 4 else text,
        lambda at, text: f"{sentences(3, 100, seed=5)[at % 3]} {text}",
        lambda at, text: f"Answer this question: {text} Your answer:",
    ],
)
def test_a_shared_prompt_flags_nothing_and_hides_nothing(tmp_path, template):
    own = sentences(80, 10)
    items, others = ([template(at, text) for at, text in enumerate(part)] for part in (own[:40], own[40:]))
    assert found(tmp_path, [PROMPT, *others, items[1], f"{BEFORE} {own[2]} {AFTER}"], items) == [1, 2]
    frame = {"split": ["train"] * 41 + ["test"] * 40, "q": [*others, template(5, "x" + own[5]), *items]}
    assert check_splits(frame, text="q", near_duplicates="leak").leaked_rows.tolist() == [46]


def test_options_may_be_numbered_and_ordered_otherwise(tmp_path):
    def asked(question, options, labels=("A.", "B.", "C.", "D.")):
        return "\n".join([question, *map(" ".join, zip(labels, options, strict=True)), "Answer:"])

    stock = "Which of the following statements is true?"
    questions, options = sentences(6, 12), [sentences(4, 6, seed=seed) for seed in range(1, 7)]
    items = [*map(asked, questions, options), asked(stock, ["I", "II", "III", "IV"])]
    items.append(asked(ITEMS[0], short := ["a red fox", "an old owl", "a grey wolf", "a brown bear"]))
    texts = [
        items[0].replace(" ", ""),
        asked(questions[1], options[1], ["(1)", "(2)", "(3)", "(4)"]),
        asked(questions[2], options[2], "----"),
        asked(questions[3], options[3][::-1]),
        asked(questions[4], options[5][:2] * 2),
        asked(stock, ["cat", "dog", "eel", "cod"]),
        asked(ITEMS[0], short, "1234"),
    ]
    assert found(tmp_path, texts, items) == [0, 1, 2, 3, 7]
    assert found(tmp_path, items, items, threshold=1) == list(range(8))


def test_items_that_are_nearly_all_template_must_stand_whole(tmp_path):
    items = [f"{PROMPT} What is {at} times {at + 1}" for at in range(30)]
    assert found(tmp_path, [items[4], items[1] + "0", PROMPT, "What is 7 times 8"], [*items, PROMPT]) == [4]


def test_chats_as_items_leave_out_their_system_message(tmp_path):
    items = [[{"role": "system", "content": PROMPT}, {"role": "user", "content": item}] for item in ITEMS]
    assert found(tmp_path, [PROMPT, *TEXTS], items) == [3, 7]


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "raw.jsonl", "a.parquet"])
def test_copies_are_found_across_every_cut_of_a_long_document(tmp_path, monkeypatch, name):
    for module in (documents, long_lines):
        monkeypatch.setattr(module, "BLOCK_BYTES", 37)
    monkeypatch.setattr(documents, "_LONGEST_LINE", 64)
    monkeypatch.setattr(long_lines, "_LONG_STRING", 20)
    items = [*sentences(20), *sentences(20, script="han"), *sentences(4, 12, seed=3)]
    text = ' \\"😀\n'.join(items[:40])
    records = [{"text": OTHER}, {"note": items[40], "text": text}, {"text": items[41]}]
    content = {"a.txt": f"{text} {items[41]}".encode(), "a.parquet": parquet(records)}.get(name)
    content = content or lines(records, ensure_ascii=name == "a.jsonl")
    assert found(tmp_path, content, items, name=name, threshold=1) == [*range(40), 41]


def flipped(data):
    return data[:300] + bytes([data[300] ^ 0xFF]) + data[301:]


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "cut.jsonl": JSONL[:-9],
        "broken.jsonl": JSONL.replace(b'"doc2"', b"doc2"),
        "cut.jsonl.gz": gzip.compress(JSONL)[:-4],
        "flipped.txt.gz": flipped(gzip.compress(JSONL)),
        "second.jsonl.gz": gzip.compress(JSONL) + b"junk",
        "cut.txt.zst": zstd.compress(JSONL) + zstd.compress(JSONL)[:-4],
        "header.txt.gz": b"\xe0\x8b" + gzip.compress(JSONL)[2:],
        "cut.parquet": parquet(RECORDS)[:-20],
        "flipped.parquet": flipped(parquet(RECORDS, write_page_checksum=True)),
        "empty.jsonl": b"",
        "none.jsonl.gz": gzip.compress(b""),
        "zeros.txt": b"some text" + bytes(512),
        "gbk.txt": "这是另一种编码的文字".encode("gbk"),
        "a.txt.bz2": bz2.compress(JSONL),
        "pointer.txt": b"version https://git-lfs.github.com/spec/v1\n",
        "page.txt.gz": b"<html>Not found</html>",
        "other.jsonl": lines([{"content": OTHER}]),
        "other.parquet": parquet([{"content": OTHER}]),
        "tokens.parquet": parquet([{"text": [1, 2]}]),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_shard_is_refused_by_name(tmp_path, name, content):
    with pytest.raises(InputError, match=name):
        report_on(tmp_path, content, name=name)


def plan_with(folder, corpus="web/*.jsonl", **leakage):
    columns = {"split": ["train"] * 4 + ["test"] * 8, "q": ITEMS, "a": [*sentences(11, seed=4), OTHER]}
    return plan_on(folder, columns, leakage={"text": "q", "corpus": corpus} | leakage)


def test_missing_shards_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"web/\*.jsonl matches no file"):
        findings_of(plan_with(tmp_path))
    (tmp_path / "web").mkdir()
    for part in (0, 2):
        (tmp_path / f"web/part-00{part}-of-003.jsonl").write_bytes(JSONL)
    for path in ("web/*.jsonl", "web", "./web/**/*"):
        with pytest.raises(InputError, match=r"part-001-of-003\.jsonl"):
            findings_of(plan_with(tmp_path, path))
    with pytest.raises(InputError, match=r"gone\.jsonl does not exist"):
        findings_of(plan_with(tmp_path, {"path": ["web/part-000-of-003.jsonl", "gone.jsonl"]}))
    assert findings_of(plan_with(tmp_path, "web/part-00[02]*")).leaked[None].tolist() == [7]
    with pytest.raises(InputError, match="Add `text"):
        plan_with(tmp_path, text=[])


def test_a_gap_is_found_among_names_that_end_with_a_hash(tmp_path):
    (tmp_path / "web").mkdir()
    (tmp_path / "web/train-00000-of-00002-0123456789abcdef.parquet").write_bytes(parquet(RECORDS[:1]))
    for path in ("web", "web/train-*-of-*-*.parquet"):
        with pytest.raises(InputError, match=r"lacks 'web/train-00001-of-00002-\*\.parquet'"):
            findings_of(plan_with(tmp_path, path))
    (tmp_path / "web/train-00001-of-00002-fedcba9876543210.parquet").write_bytes(parquet(RECORDS))
    assert findings_of(plan_with(tmp_path, "web")).leaked[None].tolist() == [7]


@pytest.mark.parametrize("name", ["part-1.parquet", "part-1.json.gz", "other.jsonl"])
def test_only_a_text_part_of_a_finished_spark_job_may_be_empty(tmp_path, name):
    (tmp_path / "web").mkdir()
    (tmp_path / "web/part-0.json").write_bytes(JSONL)
    (tmp_path / "web/part-2.json").touch()
    with pytest.raises(InputError, match=r"part-2\.json is damaged"):
        findings_of(plan_with(tmp_path, "web"))
    (tmp_path / "web/_SUCCESS").touch()
    assert findings_of(plan_with(tmp_path, "web")).leaked[None].tolist() == [7]
    (tmp_path / "web" / name).touch()
    with pytest.raises(InputError, match=f"{name} is damaged"):
        findings_of(plan_with(tmp_path, "web"))


@pytest.mark.parametrize("path", ["web", "web/*", "web/*/*.jsonl", "web/*/a.jsonl", "web/**/*.jsonl"])
def test_a_folder_that_may_not_be_read_is_named(tmp_path, monkeypatch, path):
    for name in ("open", "shut"):
        (tmp_path / "web" / name).mkdir(parents=True)
    (tmp_path / "web/open/a.jsonl").write_bytes(JSONL)
    monkeypatch.setattr(shards, "_is_readable", lambda folder: folder.name != "shut")  # root may read any
    with pytest.raises(InputError, match="web/shut"):
        findings_of(plan_with(tmp_path, path))


@pytest.mark.parametrize("path", ["web", "web/**/*"])
def test_markdown_in_a_folder_is_searched_but_for_its_readme(tmp_path, path):
    (tmp_path / "web").mkdir()
    for name, text in {"a.txt": ITEMS[4], "b.md": ITEMS[5], "README.md": ITEMS[6]}.items():
        (tmp_path / "web" / name).write_text(text, encoding="utf-8")
    assert findings_of(plan_with(tmp_path, path)).leaked[None].tolist() == [4, 5]


@pytest.mark.parametrize(("name", "shape"), [("web.txt", "%s"), ("web.txt", "[%s]"), ("web.dat", "[%s]")])
def test_json_under_another_name_is_parsed_so_that_its_escapes_hide_nothing(tmp_path, name, shape):
    items = sentences(5, script="han")
    assert found(tmp_path, (shape % json.dumps({"text": items[1]})).encode(), items, name=name) == [1]


def test_text_that_only_starts_like_json_needs_its_format(tmp_path):
    text = f'{{"a": 1}} {ITEMS[2]}'.encode()
    with pytest.raises(InputError, match="`format` to txt"):
        found(tmp_path, text, name="web.txt")
    assert found(tmp_path, text, name="web.txt", format="txt") == [2]


def test_a_shard_with_no_document_is_named(tmp_path):
    for name, content in (("a", JSONL), ("b", b"")):
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(content))
    (warning,) = findings_of(plan_with(tmp_path, "*.gz")).result.warnings
    assert warning.endswith("no document, as a failed download leaves: 'b.jsonl.gz'.")


def test_a_glob_may_ask_for_markdown(tmp_path):
    (tmp_path / "README.md").write_text(ITEMS[5], encoding="utf-8")
    assert findings_of(plan_with(tmp_path, "*.md")).leaked[None].tolist() == [5]


def test_parquet_batches_stay_small_when_a_long_text_repeats(tmp_path):
    (tmp_path / "a.parquet").write_bytes(parquet([{"text": "word " * 20_000}] * 300))
    with (tmp_path / "a.parquet").open("rb") as file:
        sizes = [len(batch) for batch in parquet_batches(open_parquet(file), ["text"])]
    assert sum(sizes) == 300
    assert 20 < max(sizes) < 50


def test_each_text_column_is_a_check_that_can_be_waived(tmp_path):
    (tmp_path / "web.jsonl").write_bytes(JSONL + lines([{"text": None}]))
    waiver = {"kind": "contained", "columns": ["a"], "reason": "public"}
    findings = findings_of(plan_with(tmp_path, "web.jsonl", text=["q", "a"], waivers=[waiver]))
    checks = [only(findings.result, "contained", PAIR, columns=(column,)) for column in "qa"]
    assert [(check.status, check.rows, check.out_of) for check in checks] == [("leak", 1, 8), ("waived", 1, 8)]
    assert findings.leaked[None].tolist() == [7, 11]
    assert [(row["id"], row["earlier_id"], row["earlier_key"]) for row in offending_rows(findings, tmp_path)] == [
        ("r7", "web.jsonl, line 4", "doc3"),
        ("r11", "web.jsonl, line 1", "doc0"),
    ]
    assert "no text in 'text', which were not searched: 1" in findings.result.warnings[0]


@pytest.fixture
def scanned(monkeypatch):
    names, scan = [], search._scan
    monkeypatch.setattr(
        search, "_scan", lambda corpus, shard, *rest: names.append(shard.location.name) or scan(corpus, shard, *rest)
    )
    return names


def test_datasets_that_name_one_corpus_share_a_scan(tmp_path, scanned):
    (tmp_path / "web.jsonl").write_bytes(JSONL)
    one = plan_with(tmp_path, "web.jsonl").datasets["data"].model_dump(exclude_unset=True)
    two = one | {"leakage": {"text": "a", "corpus": "web.jsonl"}}
    tasks = [{"id": name, "dataset": name} for name in ("one", "two")]
    inputs = Inputs(
        plan_on(tmp_path, {"x": [1]}, name="x.csv", tasks=tasks, plan={"datasets": {"one": one, "two": two}})
    )
    assert [inputs.leakage(name).leaked[None].tolist() for name in ("one", "two")] == [[7], [11]]
    assert scanned == ["web.jsonl"]


def test_only_new_or_changed_shards_are_scanned_again(tmp_path, scanned):
    corpus, kept = Corpus(path=str(tmp_path / "*.jsonl")), search.KeptScans(tmp_path / "kept", "code")

    def scan(items=ITEMS):
        scanned.clear()
        scans = search.scan_shards(corpus, corpus.shards(), build_index([items]), kept)
        return [len(scan.sightings) for scan in scans], scanned

    for name, content in (("a", JSONL[:-5]), ("b", JSONL)):
        (tmp_path / f"{name}.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.jsonl"):
        scan()
    (tmp_path / "a.jsonl").write_bytes(JSONL)
    assert scan() == ([2, 2], ["a.jsonl"])
    before = (tmp_path / "b.jsonl").stat()
    (tmp_path / "b.jsonl").write_bytes(lines([*RECORDS[:3], {"text": ""}]).ljust(len(JSONL)))
    os.utime(tmp_path / "b.jsonl", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert scan() == ([2, 1], ["b.jsonl"])
    assert scan([*ITEMS, OTHER]) == ([3, 2], ["a.jsonl", "b.jsonl"])


def test_a_new_shard_leaves_the_other_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_batches, "_BATCH_BYTES", 2**17)
    corpus, batches = Corpus(path=str(tmp_path / "*.txt")), []
    for names in (range(100), [100]):
        for name in names:
            (tmp_path / f"{name}.txt").touch()
        batches.append(corpus_batches.batches_of(corpus))
    assert sorted(shard.path for batch in batches[1].values() for shard in batch) == sorted(
        map(str, tmp_path.iterdir())
    )
    assert len(batches[0]) > 12
    assert sum(batches[1].get(name) != shards for name, shards in batches[0].items()) <= 1
