"""Finding, comparing and taking away photos of a served folder, in Chromium: by mouse, on a phone and by keyboard."""

import zipfile
from urllib.parse import urlsplit

import folder
import pytest
from PIL import Image
from playwright.sync_api import expect
from visitor import Visitor

WIDE = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
SOON = 60_000  # milliseconds


@pytest.fixture(scope="module")
def contexts(browser):
    clipboard = ["clipboard-read", "clipboard-write"]
    ways = {"mouse": WIDE, "phone": PHONE, "keyboard": WIDE}
    return {way: browser.new_context(**device, permissions=clipboard) for way, device in ways.items()}


@pytest.fixture
def enter(contexts):
    """enter(url, way) opens a tab, which is closed after the test."""
    visitors = []

    def enter(url, way="mouse"):
        visitors.append(Visitor(contexts[way], url, way))
        return visitors[-1]

    yield enter
    for visitor in visitors:
        visitor.page.context.clear_cookies()
        visitor.page.close()
        assert not visitor.faults
        assert {urlsplit(each).hostname for each in visitor.requests} <= {"127.0.0.1", None}, "asked a third party"


@pytest.fixture(params=["mouse", "phone", "keyboard"])
def way(request):
    return request.param


@pytest.fixture
def visitor(enter, served, way):
    (visitor := enter(served.url, way)).click("New search")
    return visitor


def download(visitor, button):
    with visitor.page.expect_download() as started:
        visitor.press(button)
    return started.value


def test_a_first_visit_explains_itself_and_lists_what_was_skipped(enter, served, way):
    visitor = enter(served.url, way)
    expect(visitor.page.locator(".intro svg")).to_be_in_viewport()
    expect(visitor.page.locator(".intro")).to_contain_text("a photo of your own")
    visitor.click("1 skipped")
    assert visitor.texts(".skipped dt") == ["cut short.jpg"]
    assert str(served.folder) not in visitor.page.content()


def test_the_grid_is_large_loads_on_and_opens_at_full_size(visitor):
    visitor.ask("with dog")
    assert visitor.page.locator(".tile .thumb").first.bounding_box()["width"] >= 160
    first = visitor.hits()
    assert len(first) == 18
    visitor.page.locator(".tile .thumb").last.scroll_into_view_if_needed()
    expect(visitor.page.locator(visitor.hit(36))).to_be_attached(timeout=SOON)
    assert visitor.hits()[:18] == first and len(set(visitor.hits())) == len(visitor.hits())
    expect(visitor.page.locator(visitor.hit(18))).to_be_in_viewport()

    visitor.press(".current .view")
    visitor.press(".viewer .next") if visitor.way == "phone" else visitor.page.keyboard.press("ArrowRight")
    expect(visitor.page.locator(".viewer .frame img")).to_have_attribute("data-id", first[1])
    year = first[1].split("/")[0]
    assert visitor.texts(".viewer .folder") == [year] and f"July {year}, 12:30" in visitor.texts(".viewer .date")[0]
    visitor.click("Go on from this")
    assert visitor.on_screen() == first[1] and not visitor.page.locator("dialog").is_visible()


def test_a_burst_is_one_hit_that_opens_into_its_shots(visitor):
    visitor.ask("with giraffe")
    assert len(set(visitor.hits()) & set(folder.BURST)) == 1
    visitor.click("3 similar")
    assert len(visitor.texts(".burst .thumb")) == 3
    other = next(id for id in folder.BURST if id != visitor.on_screen())
    visitor.press(f".burst [title='{other}']")
    visitor.click("Go on from this")
    assert visitor.on_screen() == other


def test_hits_are_liked_and_rejected_and_a_question_is_answered(visitor):
    visitor.ask("with dog")
    first, _, third, *_ = visitor.hits()
    visitor.click("More like this", visitor.hit(3))
    assert visitor.on_screen() == third
    visitor.click("Not this", visitor.hit(visitor.hits().index(first) + 1))
    assert first not in visitor.hits() and visitor.on_screen() == third
    expect(visitor.page.locator(f"{visitor.hit(1)} .like")).to_have_attribute("aria-pressed", "true")

    asked = visitor.texts("#question")
    visitor.click("Don't know")
    assert visitor.texts("#question") != asked and visitor.texts(".wish") == ["a dog"]
    thing = visitor.texts("#question")[0].split()[-1].rstrip("?")
    visitor.click("Yes")
    assert thing in " ".join(visitor.texts(".wish"))


def test_side_by_side_shows_what_text_search_returns_for_the_same_requests(visitor):
    visitor.ask("with horse", "without kite")
    visitor.press(visitor.page.get_by_role("switch", name="Side by side"))
    assert visitor.texts(".compared h3") == ["Scenehop", "Plain text search"]
    assert "kite-horse" in visitor.hits(".beside")[0] and "umbrella-horse" in visitor.hits()[0]
    visitor.ask("with girl")
    assert visitor.hits(".beside")[0].endswith("girl-kite-horse.jpg")


def test_the_owner_takes_away_originals(enter, served, way):
    visitor = enter(served.owners_link, way)
    assert visitor.page.url == served.url
    visitor.ask("with horse")
    ids = visitor.hits()[:2]
    for place in 1, 2:
        visitor.click("Collect", visitor.hit(place))
    visitor.click("Collected: 2")
    with zipfile.ZipFile(download(visitor, "dialog .download").path()) as archive:
        assert [archive.read(name) for name in archive.namelist()] == [(served.folder / id).read_bytes() for id in ids]
    visitor.press("dialog .thumb >> nth=0")
    visitor.press(".viewer .file")
    assert visitor.page.evaluate("navigator.clipboard.readText()") == str(served.folder.resolve() / ids[0])
    assert download(visitor, ".viewer .download").path().read_bytes() == (served.folder / ids[0]).read_bytes()


def test_a_visitor_gets_no_path_no_place_and_only_a_scaled_copy(enter, served):
    (visitor := enter(served.url)).start(folder.BURST[0])
    visitor.press(".current .frame")
    copy = Image.open(download(visitor, ".viewer .download").path())
    assert copy.size == (1024, 768) and not copy.getexif()
    assert not [secret for secret in (str(served.folder), "48.85", "latitude") if secret in visitor.page.content()]


def test_a_reworded_request_replaces_the_last_one(visitor):
    visitor.ask("with girl", "with cat")
    visitor.page.press("#request", "ArrowUp") if visitor.way == "keyboard" else visitor.click("Reword")
    expect(visitor.page.locator("#rewording")).to_be_visible()
    assert visitor.page.input_value("#request") == "with cat"
    visitor.ask("crash")
    assert visitor.texts(".wish") == ["a girl", "a cat"]
    visitor.ask("with horse")
    assert visitor.texts(".wish") == ["a girl", "a horse"]
    assert visitor.texts(".turns li") == ["Start", "with girl", "with horse"]


def test_a_pick_stays_when_a_chip_is_dropped(visitor):
    visitor.ask("with dog", "without horse")
    fifth = visitor.hits()[4]
    visitor.pick(5)
    visitor.click("Drop the wish: no horses")
    assert (visitor.on_screen(), visitor.texts(".wish")) == (fifth, ["a dog"])


def test_an_earlier_turn_is_answered_among_the_photos_that_are_searched_now(enter, served):
    (visitor := enter(served.url)).ask("with dog", "with tree", "with girl")
    visitor.click("Narrow")
    visitor.page.select_option("[name=folder]", label="2020")
    visitor.click("Narrow", "dialog")
    visitor.click("Go back to: with tree")
    assert all(id.startswith("2020/") for id in (visitor.on_screen(), *visitor.hits()))
    visitor.page.keyboard.type("with man\n")
    visitor.wait()
    visitor.click("Search everything")
    visitor.click("Go back to: with tree")
    assert any(id.startswith("2019/") for id in visitor.hits())


def test_a_duplicated_tab_is_a_search_of_its_own(enter, served):
    (visitor := enter(served.url)).ask("with dog")
    with visitor.page.expect_popup() as opened:  # like a duplicate, it gets a copy of the tab's storage
        visitor.page.evaluate("void open(location.href)")
    expect(opened.value.locator(".said")).to_have_text("with dog", timeout=SOON)
    opened.value.get_by_role("button", name="New search").click()
    expect(opened.value.locator(".said")).to_have_count(0)
    opened.value.close()
    visitor.ask("with tree")
    assert visitor.texts(".turns li") == ["Start", "with dog", "with tree"]


def test_every_wish_the_verdict_and_both_graphs_are_in_view_after_six_requests(enter, served):
    (visitor := enter(served.url)).ask(
        *(f"with {each}" for each in ["dog", "tree", "zebra", "fireplace", "piano", "lighthouse"])
    )
    for each in visitor.page.locator(".wish, .verdict, .said, .graph, .turns [aria-current]").all():
        expect(each).to_be_in_viewport(ratio=0.99)
    target = "image => { const at = image.getBoundingClientRect(); return document.elementFromPoint(at.x + at.width / 7, at.y + at.height / 2) === image }"  # noqa: E501
    assert visitor.page.locator(".current img").evaluate(target), "a right click would not offer to save it"


def test_on_a_phone_the_diff_is_near_the_request_and_readable(enter, served):
    (visitor := enter(served.url, "phone")).ask("with dog", "with tree")
    expect(visitor.page.locator(".changes")).to_be_in_viewport(ratio=1)
    assert visitor.page.locator(".graph.before .node.added").bounding_box()["y"] < 900
    sizes = "labels => labels.map(each => parseFloat(getComputedStyle(each).fontSize))"
    assert min(visitor.page.locator(".diagram :is(.name, .attribute)").evaluate_all(sizes)) >= 11.9
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_link_and_an_open_tab_outlast_a_restart_and_a_renamed_folder_heals(enter, models, tmp_path, monkeypatch):
    monkeypatch.setattr("gradio.context.Context.id", 0)  # as in a new process
    with folder.serving(folder.fill(tmp_path / "photos")) as served:
        (visitor := enter(served.url)).ask("with dog", "with tree")
        visitor.pick(3)
        visitor.click("Copy link")
        link, picked = visitor.page.evaluate("navigator.clipboard.readText()"), visitor.on_screen()
    monkeypatch.setattr("gradio.context.Context.id", 0)
    with folder.serving(served.folder, urlsplit(served.url).port):
        other = enter(link, "phone")
        assert (other.on_screen(), other.texts(".wish")) == (picked, ["a dog", "a tree"])
        visitor.ask("without cat")
        assert visitor.texts(".turns li") == ["Start", "with dog", "with tree", "without cat"]
        assert visitor.pictures()[0] == picked

        for year in "2019", "2020":
            (served.folder / year).rename(served.folder / f"summer {year}")
        expect(other.page.locator(".current img")).to_have_attribute("data-id", f"summer {picked}", timeout=SOON)
        other.page.reload()
        other.wait()
        assert other.pictures()[1] == f"summer {picked}" and all(id.startswith("summer") for id in other.hits())


def test_photos_that_are_added_and_deleted_show_up_by_themselves(visitor, served):
    visitor.ask("with sheep")
    before, new = visitor.on_screen(), visitor.page.locator(".tile .thumb[data-do*='new/sheep']")
    folder.put(path := served.folder / "new" / "sheep.jpg", folder.SHEEP)
    expect(new).to_be_attached(timeout=SOON)
    assert visitor.hits()[0] == "new/sheep.jpg" and visitor.on_screen() == before
    visitor.pick(1)
    path.unlink()
    expect(new).to_have_count(0, timeout=SOON)
    assert visitor.pictures() == [before]


def test_a_password_is_asked_for_once(contexts, models, tmp_path):
    folder.put(tmp_path / "photos" / "a.jpg", 0)
    with folder.serving(tmp_path / "photos", password="süß") as served:
        (page := contexts["phone"].new_page()).goto(served.url)
        page.locator("input[type=text]").fill("me")
        page.locator("input[type=password]").fill("süß")
        page.get_by_role("button").click()
        page.wait_for_function("document.querySelector('.frame img')?.naturalWidth")
        assert page.get_attribute(".frame img", "data-id") == "a.jpg"
        page.close()
