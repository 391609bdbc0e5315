"""The page as visitors use it, in Chromium."""

import base64

import folder
import pytest
import staged
from playwright.sync_api import expect
from visitor import Visitor

from scenehop.app import server


@pytest.fixture(scope="module")
def context(url, browser):
    """Tabs share its cache, which saves time, but each has a search of its own."""
    return browser.new_context(
        viewport={"width": 1366, "height": 768}, permissions=["clipboard-read", "clipboard-write"]
    )


@pytest.fixture
def visitor(context, url):
    yield (visitor := Visitor(context, url))
    assert not visitor.faults
    assert [each for each in visitor.requests if not each.startswith((url, "data:"))] == [], "asked a third party"
    for page in context.pages:
        page.close()


def test_three_turns_a_pick_a_dropped_wish_going_back_and_a_reload(visitor):
    assert visitor.pictures() == ["2019/boy.jpg"]
    visitor.page.keyboard.type("girl instead of boy\n")  # the box has the focus from the start
    visitor.wait()
    assert visitor.pictures() == ["2019/boy.jpg", "2019/girl.jpg"]
    assert visitor.texts(".before .node.replaced") == ["boy → girl"]

    visitor.ask("with dog")
    assert visitor.pictures() == ["2019/girl.jpg", "2019/summer/girl-dog.jpg"]
    assert visitor.texts(".before .node.added") == ["dog"]

    visitor.ask("without racket")
    assert visitor.pictures() == ["2019/summer/girl-dog.jpg", "2020/girl-kite-dog.jpg"]
    assert visitor.texts(".before .node.removed .name") == ["racket"]
    assert visitor.texts(".before .relation.removed") == ["holding"]
    assert visitor.texts(".wish") == ["a girl", "no boys", "a dog", "no rackets"]
    expect(visitor.page.locator("#spoken")).to_contain_text(
        "This one meets every wish. It gained a kite. A girl, a kite and a dog."
    )

    visitor.page.click(".thumb[data-do*='girl-kite.jpg']")
    visitor.wait()
    assert visitor.pictures() == ["2019/summer/girl-dog.jpg", "2020/girl-kite.jpg"]
    assert visitor.texts(".verdict.miss")[0].startswith("This one lacks a dog.")
    assert visitor.texts(".wish.missed") == ["a dog"]

    visitor.click("Drop the wish: a dog")
    assert visitor.on_screen() == "2020/girl-kite.jpg"
    assert visitor.texts(".wish") == ["a girl", "no boys", "no rackets"]

    visitor.click("Go back to: with dog")
    expect(visitor.page.locator("#request")).to_be_focused()
    for _ in "as it is", "after a reload":
        assert visitor.pictures() == ["2019/girl.jpg", "2019/summer/girl-dog.jpg"]
        assert visitor.texts(".before .node.added") == ["dog"]
        assert visitor.texts(".turns li") == ["Start", "girl instead of boy", "with dog"]
        visitor.page.reload()
        visitor.wait()


def test_each_visitor_has_their_own_search_and_upload(visitor, context, url):
    visitor.page.set_input_files("[type=file]", {"name": "me.jpg", "mimeType": "image/jpeg", "buffer": staged.photo()})
    expect(visitor.page.locator(".frame img")).to_have_attribute("alt", "A boy and a kite. Boy holding kite.")
    visitor.ask("girl instead of boy")
    assert visitor.pictures() == ["", "2020/girl-kite.jpg"]
    assert visitor.page.get_attribute(".before img", "src").startswith("data:image/jpeg"), "it has no address"

    other = Visitor(context, url)
    assert other.pictures() == ["2019/boy.jpg"]
    assert "data:image/jpeg" not in other.page.content()


def test_a_pasted_photo_starts_a_search_and_another_file_is_refused(visitor):
    paste = """text => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([Uint8Array.from(atob(text), each => each.charCodeAt(0))], "pasted"));
        document.activeElement.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
    }"""
    visitor.page.evaluate(paste, base64.b64encode(b"no picture").decode())
    expect(visitor.page.locator("#error")).to_contain_text("not a JPEG")
    assert visitor.pictures() == ["2019/boy.jpg"]
    visitor.page.evaluate(paste, base64.b64encode(staged.photo()).decode())
    expect(visitor.page.locator(".frame img")).to_have_attribute("data-id", "")


def test_a_failed_request_says_why_and_stays_in_the_box(visitor):
    for request, why in ("", "Say what should differ"), ("dog " * 500, "2,000 characters"), ("犬", "only English"):
        visitor.ask(request)
        assert why in visitor.page.inner_text("#error")
        assert visitor.page.input_value("#request") == request
    visitor.ask("crash")
    assert visitor.texts("#error") == ["Something went wrong on the server, and its log says what. Please try again."]

    visitor.page.route("**/component_server/**", lambda route: route.abort(), times=1)
    visitor.ask("with dog")
    assert "No answer has come" in visitor.page.inner_text("#error")
    assert visitor.pictures() == ["2019/boy.jpg"]
    visitor.page.press("#request", "Enter")
    visitor.wait()
    assert (visitor.texts("#error"), visitor.texts(".wish")) == ([""], ["a dog"])

    visitor.start("missing.jpg")
    expect(visitor.page.locator(".stage")).to_contain_text("missing.jpg is missing")


def test_requests_typed_in_a_hurry_are_all_answered_in_order(visitor):
    visitor.page.keyboard.type("girl instead of boy\nwith dog\nwith tree\n")
    visitor.wait()
    assert visitor.texts(".turns li") == ["Start", "girl instead of boy", "with dog", "with tree"]
    assert visitor.pictures()[1] == "2020/girl-dog-tree.jpg"
    visitor.page.keyboard.press("ArrowUp")
    assert visitor.page.input_value("#request") == "with tree"


def test_markup_in_labels_requests_and_file_names_stays_text(visitor):
    visitor.start(staged.HOSTILE_ID)
    assert visitor.pictures() == [staged.HOSTILE_ID]
    assert set(staged.HOSTILE) <= set(visitor.texts(".diagram .name, .diagram .attribute"))
    visitor.page.click(".current .file")
    assert visitor.page.evaluate("navigator.clipboard.readText()") == staged.HOSTILE_ID
    for text in (f"new {each}" for each in staged.HOSTILE):
        visitor.ask(f"with {text}")
        assert visitor.texts(".before .node.added") == [text]
        assert visitor.texts(".said") == [f"with {text}"]
        assert visitor.page.locator(".pair b, img[src=x]").count() == 0
    assert visitor.page.evaluate("window.hacked") is None


def test_a_node_lights_its_box_and_is_removed_by_keyboard(visitor):
    visitor.page.hover(".node:has-text('racket')")
    assert visitor.lit() == ["1"]
    visitor.page.mouse.move(0, 0)
    for _ in range(20):
        visitor.page.keyboard.press("Tab")
        if visitor.texts(".node:focus") == ["boy"]:
            break
    assert visitor.lit() == ["0"]
    for key in "Enter", "Escape", "Enter", "Tab", "Enter":
        visitor.page.keyboard.press(key)
    visitor.wait()
    assert visitor.texts(".wish") == ["no boys"]
    expect(visitor.page.locator("#request")).to_be_focused()

    visitor.page.click(".now .node:has-text('girl')")
    visitor.click("Keep it")
    assert visitor.texts(".wish") == ["no boys", "a girl"]


def test_another_reading_and_the_last_request_alone_take_one_click(visitor):
    visitor.start("twins.jpg")
    visitor.ask("without dog")
    assert visitor.texts(".before .node.removed .attribute") == ["black"]
    visitor.page.hover(".reading")
    assert visitor.lit() == ["3"]
    visitor.click("removed: dog (white)")
    assert visitor.texts(".before .node.removed .attribute") == ["white"]

    visitor.start("2019/girl.jpg")
    visitor.ask("with tree", "with horse")
    assert visitor.texts(".wish.missed") == ["a tree"] and "lacks a tree" in visitor.texts(".verdict.miss")[0]
    visitor.click("Search for the last request alone")
    assert visitor.texts(".wish") == ["a horse"]


def test_stepping_through_a_program_lights_what_each_step_attends_to(visitor):
    visitor.click("programs")
    visitor.ask("without dog")
    assert visitor.texts(".program li") == ["scene", "filter[dog]", "remove"]
    visitor.click("scene")
    assert visitor.lit() == ["0", "1", "2", "3"]
    visitor.page.keyboard.press("ArrowRight")
    assert visitor.lit() == ["2", "3"]


def test_browsing_narrowing_and_the_whole_graph(visitor):
    visitor.click("Browse")
    visitor.page.fill("[name=text]", "CROWD")
    visitor.click("Find")
    visitor.page.click("dialog .thumb")
    visitor.wait()
    assert visitor.pictures() == ["crowd.jpg"]
    assert len(visitor.texts(".node")) == 10
    visitor.click("Whole graph (14 objects)")
    assert len(visitor.texts("dialog .node")) == 14
    visitor.page.click("dialog .node:has-text('lamp')")
    visitor.click("Remove it")
    assert (visitor.texts(".wish"), len(visitor.texts(".hits .thumb"))) == (["no lamps"], 12)

    visitor.click("Narrow")
    visitor.page.select_option("[name=folder]", label="2019")
    visitor.page.fill("[name=from]", "2030-01-01")
    visitor.click("Narrow", "dialog")
    assert visitor.texts(".sheet-error") == ["There is no picture in 2019 from 2030-01-01."]
    visitor.page.fill("[name=from]", "2019-07-03")
    visitor.click("Narrow", "dialog")
    assert visitor.pictures() == ["crowd.jpg", "2019/summer/girl-dog.jpg"]

    visitor.click("Search everything")
    visitor.click("New search")
    visitor.ask("with horse")
    assert visitor.pictures() == ["20190/man-horse.jpg"]


def test_it_fits_a_laptop_without_scrolling_and_a_phone_without_scrolling_sideways(visitor):
    visitor.start("crowd.jpg")
    visitor.ask("with dog", "with " + "a very long name " * 12)
    spill = "() => { const page = document.documentElement; return [page.scrollWidth - innerWidth, page.scrollHeight - innerHeight] }"  # noqa: E501
    assert visitor.page.evaluate(spill) == [0, 0]
    visitor.page.set_viewport_size({"width": 390, "height": 844})
    assert visitor.page.evaluate(spill)[0] == 0


def test_a_request_that_hangs_gives_the_words_back_and_a_retry_takes_one_turn(visitor):
    visitor.page.clock.install()
    done = []
    visitor.page.route("**/component_server/**", lambda route: done.append(route.fetch()), times=1)  # never replies
    visitor.page.keyboard.type("with dog\n")
    while not done:
        visitor.page.wait_for_timeout(20)
    visitor.page.clock.fast_forward(1000 * folder.PATIENCE + 1)
    expect(visitor.page.locator("#error")).to_contain_text("No answer has come")
    assert visitor.page.input_value("#request") == "with dog"
    visitor.click("Try again")
    assert visitor.texts(".turns li") == ["Start", "with dog"]
    assert (visitor.page.input_value("#request"), visitor.texts("#error")) == ("", [""])


def test_a_double_click_does_one_action(visitor):
    visitor.ask("girl instead of boy", "with dog")
    visitor.page.locator(".wish").first.hover()
    for count in 1, 2:  # the reply comes between the two halves
        visitor.page.mouse.down(click_count=count)
        visitor.page.mouse.up(click_count=count)
        visitor.wait()
    assert visitor.texts(".wish") == ["no boys", "a dog"]


def test_on_a_space_nothing_is_fetched_from_elsewhere_and_a_title_stays_text(context, monkeypatch):
    title = "A `study` ${window.hacked = 1} {{x}} </script><b>\\"
    with monkeypatch.context() as patch:
        patch.setattr("gradio.utils.get_space", lambda: "someone/scenehop")
        page = server.blocks(lambda call: server.Reply(), title=title)
    url = server.launch(page, host="127.0.0.1", port=0)
    try:
        context.route(lambda address: not address.startswith(url), lambda route: route.abort())
        visitor = Visitor(context, url)
        assert visitor.texts("h1") == [title] and visitor.page.evaluate("window.hacked") is None
        assert visitor.page.evaluate("gradio_config.space_id") is None
        assert all(each.startswith((url, "data:")) for each in visitor.requests) and not visitor.faults
    finally:
        context.unroute_all()
        page.close(verbose=False)
