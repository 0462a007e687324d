"""The page in Chromium, exported and served. Any error in its console, or request to elsewhere, fails a test."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchgate.board.final.closing import close
from benchgate.board.publishing.export import export
from benchgate.board.store.tokens import issue_token
from support.board_service import Served, serving, zipped
from support.pet_board import pet_stage

pytestmark = pytest.mark.browser

MARKUP = "</script><img src=x onerror=alert(1)>"
ROWS = [("a1", "ada", 0.6), ("a2", "Ada", 0.9), (MARKUP, MARKUP, 0.75), ("W" * 60, "W" * 60, 0.4)]
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")


@pytest.fixture
def visit(browser):
    faults, contexts = [], []

    def visit(url, **options):
        contexts.append(browser.new_context(**options))
        page, home = contexts[-1].new_page(), url.removesuffix("index.html")
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
        page.on("console", lambda said: "/api/v1/" in said.location["url"] or faults.append(said.text))
        if url.startswith("http"):  # a server answers 503 until it has ranked the rows
            assert any(page.request.get(url, timeout=PATIENCE_MS).ok for _ in range(5))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    stage = pet_stage(tmp_path_factory.mktemp("page"), real=100).open()
    for model, team, right in ROWS:
        stage.submit(stage.answers(right, on_real=0.6), model=model, submitter=team)
    export(stage.board, stage.folder / "site", url="https://board.example.org")
    return stage.folder / "site"


@pytest.fixture
def url(site):
    return (site / "index.html").as_uri()


def models(page, section="ranking"):
    return page.locator(f"#{section} td.model bdi:visible").all_inner_texts()


def sign_in(page, token):
    page.get_by_label("token").fill(token)
    page.keyboard.press("Enter")


def send(page, model, content):
    page.get_by_label("Model's name").fill(model)
    page.get_by_label("Zip file").set_input_files({"name": "b.zip", "mimeType": "application/zip", "buffer": content})
    page.get_by_role("button", name="Submit", exact=True).click()


def test_rows_unfold_sort_and_are_found_by_keyboard(visit, url):
    page = visit(url)
    assert models(page) == ["a2", MARKUP, "W" * 60]
    assert page.locator(".lead").inner_text() == "Name the animal in a <b>note</b>."
    more = page.get_by_role("button", name="1 more row")
    for _ in range(30):
        page.keyboard.press("Tab")
        if more.evaluate("button => button === document.activeElement"):
            page.keyboard.press("Enter")
            break
    assert models(page) == ["a2", MARKUP, "a1", "W" * 60]
    page.keyboard.press("Space")
    page.get_by_role("button", name="Gap", exact=True).press("Enter")
    assert models(page) == ["W" * 60, MARKUP, "a2"]
    page.get_by_role("searchbox").press_sequentially("ADA")
    assert models(page) == ["a1", "a2"]
    assert "benchgate submit https://board.example.org predictions/" in page.locator("#submit").inner_text()


def test_all_rows_are_a_click_away_without_a_script(visit, url):
    page = visit(url, java_script_enabled=False)
    page.get_by_label("All 4 rows").check()
    assert len(models(page)) == 4


def test_bars_are_drawn_to_scale(visit, url, site):
    page, rows = visit(url), json.loads((site / "leaderboard.json").read_bytes())["rows"]
    page.get_by_label("All 4 rows").check()
    for role, spans in {
        "rank": [row["rank_interval"] for row in rows],
        "overall": [(row["ood_avg"]["lower"], row["ood_avg"]["upper"]) for row in rows],
        "gap": [(row["sim_real_gap"]["lower"], row["sim_real_gap"]["upper"]) for row in rows],
    }.items():
        ends = "bars => bars.flatMap(bar => [bar.x1.baseVal.value, bar.x2.baseVal.value])"
        drawn = page.locator(f"td.{role} line:not(.mark)").evaluate_all(ends)
        numbers = [number for span in spans for number in span]
        scale = max(drawn) / (max(numbers) - min(numbers))
        assert max(drawn) > 40
        assert drawn == pytest.approx([(number - min(numbers)) * scale for number in numbers], abs=0.5)


@pytest.mark.parametrize("width", [320, 390, 1280])
def test_nothing_sticks_out_of_the_screen(visit, url, width):
    page = visit(url, viewport={"width": width, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for cell in page.locator("td:is(.team, .model, .overall, .gap):visible").all():
        box = cell.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= width


def test_a_team_goes_from_the_sample_to_the_final_ranking(visit, tmp_path):
    stage = pet_stage(tmp_path).open(rules={"private_share": 0.5, "final_picks": 1})
    token = issue_token(stage.board, MARKUP)
    with serving(stage.board) as url:
        page = visit(url, viewport={"width": 390, "height": 700})
        notice, items = page.locator("#notice"), page.locator("#submissions li")
        assert f"benchgate submit {url.rstrip('/')} predictions/" in page.locator("#submit").inner_text()
        with page.expect_download() as download:
            page.get_by_role("link", name="Sample bundle").click()
        sign_in(page, "wrong")
        expect(notice).to_contain_text("token is missing, wrong or revoked")
        sign_in(page, token)
        expect(page.locator("#signed-in")).to_contain_text(f"{MARKUP} has 5 turns left")
        send(page, "broken", zipped(stage.bundle(stage.answers()[:5])))
        expect(items.first).to_contain_text("Some ids have no prediction")
        send(page, MARKUP, download.value.path().read_bytes())
        expect(items.first.locator(".tag")).to_have_text("posted")

        def lose_the_reply(route):
            route.fetch()
            route.abort()

        page.route("**/api/v1/submissions", lose_the_reply, times=1)
        send(page, "good", zipped(stage.bundle(stage.answers(0.9))))
        expect(notice).to_contain_text("did not answer")
        page.get_by_role("button", name="Submit", exact=True).click()
        expect(items.locator(".tag")).to_have_text(["posted", "posted", "invalid"])
        expect(page.locator("#turns")).to_have_text("has 3 turns left.")
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        items.nth(1).get_by_label("Pick").check()
        expect(notice).to_have_text("Saved 1 of 1 pick.")
        close(stage.board)
        page.reload()
        assert (models(page, "final"), models(page)) == ([MARKUP], ["good"])
        expect(items.nth(1).get_by_label("Pick")).to_be_checked()
        expect(page.locator("#send")).to_be_hidden()
        page.get_by_role("button", name="Sign out").click()
        assert (items.count(), page.evaluate("sessionStorage.length")) == (0, 0)


def test_the_sample_code_runs_and_is_told_from_predictions(visit, tmp_path):
    stage = pet_stage(tmp_path).open(rules={"accept": "both"})
    stage.submit(submitter="bo")
    token = issue_token(stage.board, "ada")
    with serving(stage.board) as url:
        page = visit(url)
        code = page.request.get(f"{url.rstrip('/')}/downloads/sample-code.zip").body()
        sign_in(page, token)
        for kind, statuses in (("trial", ["done"]), ("code", ["posted", "done"])):
            page.get_by_label("Kind").select_option(kind)
            send(page, "sample", code)
            expect(page.locator("#submissions .tag")).to_have_text(statuses)
        page.reload()
        expect(page.locator("td.model .tag")).to_contain_text(["results only", "code, "])


def test_a_row_that_the_ladder_withheld_can_be_picked(visit, tmp_path):
    stage = pet_stage(tmp_path).open(rules={"private_share": 0.5}, ladder=True)
    stage.submit(stage.answers(0.9))
    served = Served(stage)
    assert served.outcome()["status"] == "withheld"
    with serving(stage.board, "--no-downloads") as url:
        page = visit(url)
        expect(page.get_by_role("link", name="Sample bundle")).to_have_count(0)
        sign_in(page, served.token("ada"))
        page.get_by_label("Pick for the final ranking").check()
        expect(page.locator("#notice")).to_have_text("Saved 1 of 2 picks.")
