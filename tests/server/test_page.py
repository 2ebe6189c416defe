"""The page, in a real browser."""

import csv
import io
import shutil
import tomllib
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image
from server.serving import TOKEN, serving, until, write_config
from server.test_telling import receiver

from passerby.outputs.drawing import PALETTE
from passerby.server.days import HOUR, Calendar
from passerby.server.records import Record, Watched
from passerby.server.store import Store

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
expect = playwright.expect
expect.set_options(timeout=60_000)

NAME = '<i id="injected">Door</i> & "more"/..'
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
YESTERDAY = Calendar().today() - timedelta(1)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory, clip):
    """Yesterday, a line was watched for the first two hours. Nobody crossed it in the first, and five in the second."""
    folder, midnight = tmp_path_factory.mktemp("page"), Calendar().midnight(YESTERDAY)
    store = Store(folder / "cameras.sqlite")
    store.put([Watched(NAME, "=old", midnight, midnight + 2 * HOUR)])
    store.put([Record(number, NAME, midnight + HOUR + number, "in", "=old") for number in range(5)])
    store.close()
    (folder / "broken.mp4").write_bytes(b"no video")
    text = f"""token = "{TOKEN}"
    [snapshots]
    [cameras.'{NAME}']
    source = "walk.mp4"  # a remark
    [cameras.yard]
    source = "broken.mp4"
    """
    with serving(write_config(folder, text, clip)) as client:
        client.saved = lambda: tomllib.loads((folder / "cameras.toml").read_text())["cameras"][NAME]
        yield client


@pytest.fixture
def visit(browser, server):
    """Signs in. Any error in a script, and any request to another server, fails the test."""
    contexts, faults = [], []

    def sign_in(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" not in request.url and faults.append(request.url))
        page.goto(server.url)
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert faults == []


def open_camera(page):
    page.locator("a.camera").first.click()
    expect(page.get_by_role("button", name="Add line")).to_be_enabled()
    expect(page.locator(".view img")).to_be_visible()


def on_screen(page, x, y):
    """Where a pixel of the 320 x 240 frame is."""
    box = page.locator(".view").bounding_box()
    scale = min(box["width"] / 320, box["height"] / 240)
    return box["x"] + box["width"] / 2 + scale * (x - 160), box["y"] + box["height"] / 2 + scale * (y - 120)


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end))
    page.mouse.up()


def save(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label(f"Edit {name}")).to_be_visible()


def pixels(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB"), int)


def test_cameras_are_live_with_boxes_and_places_are_drawn_with_the_mouse(visit, server):
    page = visit(viewport={"width": 1000, "height": 700})
    expect(page.locator("a.camera h2")).to_have_text([NAME, "yard"])
    expect(page.locator("#badge-2")).to_have_text("Down")
    expect(page.locator("#badge-1")).not_to_have_text("Connecting")
    open_camera(page)
    picture = page.locator(".view img")
    until(lambda: (np.abs(pixels(picture) - PALETTE[1]).max(axis=2) < 50).sum() > 200)
    expect(picture).not_to_have_attribute("src", picture.get_attribute("src"))

    page.get_by_role("button", name="Add line").click()
    drag(page, (160, 235), (160, 10))
    page.get_by_role("button", name="Swap in and out").click()
    save(page, "<b>gate</b>")
    assert np.allclose(server.saved()["lines"]["<b>gate</b>"], [[160, 10], [160, 235]], atol=1)
    expect(page.locator(".places text").last).to_have_text("<b>gate</b>")
    expect(page.locator(".today div", has_text="<b>gate</b>").locator("b").first).not_to_have_text("0")

    page.get_by_role("button", name="Add zone").click()
    for corner in ((100, 100), (220, 100), (220, 230)):
        page.mouse.click(*on_screen(page, *corner))
    page.get_by_label("Name").fill("<b>gate</b>")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#place-error")).to_contain_text("too alike")
    save(page, "mat")
    page.get_by_label("Edit mat").click()
    drag(page, (100, 100), (60, 120))
    save(page, "rug")
    assert list(server.saved()["zones"]) == ["rug"]
    assert np.allclose(server.saved()["zones"]["rug"], [[60, 120], [220, 100], [220, 230]], atol=1)

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Edit rug").click()
    page.get_by_role("button", name="Remove").click()
    until(lambda: not server.saved().get("zones"))

    expect(page.locator("#sightings li").first).to_contain_text("people")
    snapshot = page.locator("#sightings img").last
    expect(snapshot).to_have_js_property("naturalWidth", 320)
    heat = np.asarray(
        Image.open(io.BytesIO(page.request.get(server.url + page.evaluate("'/api/heat.jpg' + location.search")).body()))
    )
    colourful = np.ptp(heat.astype(int), axis=2) > 80
    assert colourful[160:230].mean() > 0.1 > colourful[20:60].mean()  # where feet were, and above all heads
    expect(page.locator("#heat")).to_have_js_property("naturalWidth", 320)
    assert page.locator("#injected").count() == 0


def test_on_a_phone_the_history_is_shown_and_downloaded_and_a_line_is_tapped(visit, server):
    page = visit(**PHONE)
    open_camera(page)
    page.get_by_role("button", name="Add line").tap()
    for end in ((20, 50), (300, 60)):
        page.touchscreen.tap(*on_screen(page, *end))
    save(page, "tapped")
    assert np.allclose(server.saved()["lines"]["tapped"], [[20, 50], [300, 60]], atol=2)

    page.get_by_label("Earlier").tap()
    page.get_by_role("link", name="=old").tap()
    expect(page.locator(".legend")).to_contain_text("In 5")
    zero, five, unseen = (page.locator(".chart .column").nth(hour) for hour in range(3))
    assert [column.locator(".unseen").count() for column in (zero, five, unseen)] == [0, 0, 1]
    assert zero.locator(".in").bounding_box()["height"] < 4 < five.locator(".in").bounding_box()["height"]
    assert unseen.locator(".in").count() == 0
    with page.expect_download() as download:
        page.get_by_role("link", name="Download events").tap()
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [(row["camera"], row["place"], row["event"]) for row in rows] == [(NAME, "'=old", "in")] * 5

    page.get_by_role("link", name="7 days").tap()
    expect(page.locator(".chart .column")).to_have_count(7)
    assert page.locator(".chart .column.watched").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_another_site_in_the_signed_in_browser_gets_nothing(visit, server):
    page, before = visit(), server.saved()
    open_camera(page)
    query = page.evaluate("location.search")
    with receiver(None) as other_site:  # it answers with an error page, which is a site all the same
        page.goto(f"http://{other_site}/")
        outcomes = page.evaluate(
            """async ([server, query]) => {
                const outcome = (attempt) => attempt.then(() => "got through", () => "blocked");
                const image = Object.assign(new Image(), { src: `${server}/api/picture.jpg${query}` });
                const body = JSON.stringify({ kind: "lines", name: "foreign", points: [[1, 1], [99, 99]] });
                const post = { method: "POST", credentials: "include", body };
                return Promise.all([
                    image.decode(),
                    fetch(`${server}/api/status`, { credentials: "include" }),
                    fetch(`${server}/api/places${query}`, { ...post, mode: "no-cors" }),
                    fetch(`${server}/api/places${query}`, { ...post, headers: { "Content-Type": "application/json" } }),
                ].map(outcome));
            }""",
            [server.url, query],
        )
    assert (outcomes, server.saved()) == (["blocked"] * 4, before)
