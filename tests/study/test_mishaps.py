"""What real participants and researchers do to a study, in a browser, with the study served as a Space."""

import pytest
from playwright.sync_api import expect
from studies import Clock, Person, ask, button, change, start, study

CALLS = "**/component_server/**"


def settle(page):
    expect(page.locator("#scenehop")).to_have_attribute("aria-busy", "false")


def double_click(target):
    """The reply to the first half comes before the second, as it does from a quick server."""
    target.hover()
    for count in 1, 2:
        target.page.mouse.down(click_count=count)
        target.page.mouse.up(click_count=count)
        settle(target.page)


def press(page, *names):
    for name in names:
        button(page, name).click()
        settle(page)


def logged(running):
    (id,) = running.log.ids()
    return [event["type"] for event in running.log.events(id)]


def test_a_double_click_counts_once(make_study, visit):
    page = visit(running := start(make_study()))
    double_click(button(page, "I agree to take part"))
    expect(page.get_by_text("Type what should change")).to_be_visible()
    assert logged(running) == ["consent"]
    double_click(button(page, "Start"))
    double_click(button(page, "I found it"))
    expect(page.locator(".allowance")).to_contain_text("2 tries")
    press(page, "I found it")  # and once more, slowly
    expect(page.locator("#error")).to_contain_text("no further try")
    page.fill("#request", "a")  # which clears the message
    double_click(page.locator("[data-region=suggestions] button").first)
    double_click(button(page, "Give up"))
    assert logged(running) == ["consent", "begin", "choose", "turn", "give_up"]
    page.get_by_text("Read the instructions again").click()
    expect(page.get_by_text("Type what should change")).to_be_visible()


def test_a_request_that_hangs_is_retried_once_and_the_clock_is_right_again(make_study, visit):
    page = visit(running := start(make_study(), clock := Clock()))
    press(page, "I agree to take part", "Start")
    page.clock.install()
    done = []
    page.route(CALLS, lambda route: done.append(route.fetch()), times=1)  # the server acts, and its reply is lost
    page.fill("#request", "add a whale")
    page.press("#request", "Enter")
    while not done:
        page.wait_for_timeout(20)
    page.clock.fast_forward(11_000)
    expect(page.locator("#error")).to_contain_text("check your connection")
    clock.time += 125
    press(page, "Try again")
    expect(page.locator(".said")).to_have_text("add a whale")
    expect(page.get_by_role("timer")).to_contain_text("0:")
    assert logged(running) == ["consent", "begin", "turn"]


@pytest.mark.parametrize("width", [390, 1280])
def test_a_questionnaire_can_be_read_and_says_in_view_that_it_was_not_sent(make_study, visit, context, width):
    page = visit(running := start(make_study()))
    page.set_viewport_size({"width": width, "height": 700})
    press(page, "I agree to take part", "Start", "Give up", "Start", "Give up")
    number = page.locator("[name=q10][value='100'] + span")
    assert number.evaluate("each => parseFloat(getComputedStyle(each).fontSize)") >= 13
    assert number.evaluate("each => each.offsetWidth < each.parentElement.offsetWidth")
    page.evaluate("for (const each of document.querySelectorAll('[value=\"5\"]')) each.click()")
    context.set_offline(True)
    press(page, "Continue")
    expect(page.locator("#error")).to_contain_text("check your connection")
    expect(page.locator("#error")).to_be_in_viewport()
    context.set_offline(False)
    press(page, "Try again")
    assert logged(running)[-2:] == ["give_up", "answers"]


def test_nothing_covers_the_clock_or_give_up_on_any_screen(make_study, visit):
    page = visit(start(make_study()))
    press(page, "I agree to take part", "Start")
    for width in 360, 800, 1280:
        page.set_viewport_size({"width": width, "height": 700})
        for part in page.get_by_role("timer"), button(page, "Give up"):
            expect(part).to_be_in_viewport(ratio=1)
            part.click(trial=True)  # which fails if anything lies over it


def test_a_second_tab_that_is_out_of_date_says_so(make_study, visit):
    first = visit(running := start(make_study(questionnaires={"standard": []})))
    press(first, "I agree to take part", "Start")
    second = visit(running)
    expect(button(second, "I found it")).to_be_visible()
    press(first, "Give up", "Start", "Give up")
    press(second, "I found it")
    expect(second.locator("#error")).to_contain_text("out of date")
    for page, mark in (first, 1), (second, 7):
        page.check(f"[name=q0][value='{mark}']")
        press(page, "Continue")
    expect(second.locator("#error")).to_contain_text("out of date")
    expect(second.locator("#error")).to_be_in_viewport()
    assert logged(running) == ["consent", "begin", "give_up", "begin", "give_up", "answers"]


def test_going_back_with_no_turns_left_is_no_dead_end(make_study, visit):
    page = visit(start(folder := make_study(limits={"turns": 1})))
    press(page, "I agree to take part", "Start")
    ask(page, "add a whale")
    hits = page.locator(".hits img").evaluate_all("all => all.map(each => each.alt)")
    press(page, "Go back to the start")
    page = visit(start(folder))  # not even after a restart
    press(page, "Return to my last turn")
    assert page.locator(".hits img").evaluate_all("all => all.map(each => each.alt)") == hits != []
    study("report", folder)
    assert "Returned to the last turn" in (folder / "report" / "report.html").read_text("utf-8")


def test_consent_on_the_bare_address_and_then_the_link_make_one_participant(make_study, visit, capsys):
    press(visit(running := start(folder := make_study())), "I agree to take part")
    expect(button(visit(running, "?PROLIFIC_PID=abc123&STUDY_ID=s"), "Start")).to_be_visible()
    assert Person(start(folder), "another device", PROLIFIC_PID="abc123", STUDY_ID="s").do("show").stage == "ready"
    study("people", folder)
    (row,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith('"p-')]
    assert '"abc123","s"' in row


def test_a_brief_target_is_not_shown_again_after_a_restart(make_study, visit):
    page = visit(start(folder := make_study(tasks={"target_seconds": 60})))
    press(page, "I agree to take part", "Start")
    expect(page.get_by_alt_text("The target")).to_be_visible()
    page = visit(start(folder))
    expect(button(page, "I found it")).to_be_visible()
    expect(page.get_by_alt_text("The target")).to_have_count(0)


def test_a_researchers_text_stays_text_and_its_tables_are_tables(make_study, visit):
    code = "`${window.ran = 1}` {{7*7}} </script><img src=x onerror='window.ran = 1'> \\"
    folder = make_study(title=code, questionnaires={"standard": []}, attention_checks=[])
    change(folder, questions=[{"name": "q", "text": code, "choices": [code, "no"]}], texts={"instructions": code})
    page = visit(start(folder))
    expect(page.locator("h1")).to_have_text(code)
    expect(page.get_by_role("cell", name="Legal basis")).to_be_visible()
    assert "|" not in page.inner_text(".prose")
    press(page, "I agree to take part")
    expect(page.locator(".text")).to_contain_text("{{7*7}} </script><img")
    press(page, *["Start", "Give up"] * 3)
    page.get_by_role("radio", name=code).check()
    press(page, "Continue")
    study("report", folder)
    assert page.evaluate("window.ran") is None
    page.goto((folder / "report" / "report.html").as_uri())
    assert page.locator("h1, h3").all_inner_texts() == [code, code]


def test_whoever_declines_is_sent_back_without_the_completion_code(make_study, visit):
    page = visit(running := start(make_study()))
    press(page, "I do not agree")
    link = running.design.recruiting.decline_link
    expect(page.get_by_role("link", name="Return your submission")).to_have_attribute("href", link)
    assert "prolific" in link
    assert running.design.recruiting.completion_code not in page.content()


def test_long_names_of_conditions_leave_the_p_values_in_view(make_study, context):
    editor = start(folder := make_study()).design.conditions[0].editor
    names = "Scenehop with its graphs, its wishes and its suggestions, " * 2, "baseline_" * 12
    change(folder, conditions=[{"name": name, "editor": editor} for name in names])
    study("pilot", folder, "--participants", 2)
    study("report", folder)
    (page := context.new_page()).goto((folder / "report-simulated" / "report.html").as_uri())
    assert not page.evaluate("[...document.querySelectorAll('.wide, html')].some(e => e.scrollWidth > e.clientWidth)")
