"""Someone who uses the page in a browser."""

from playwright.sync_api import expect


class Visitor:
    def __init__(self, context, url, way="mouse"):
        self.way = way
        self.page, self.requests, self.faults = context.new_page(), [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.goto(url)
        self.wait()

    def wait(self):
        self.page.wait_for_selector("#scenehop[aria-busy=false]:not(:has([aria-busy=true]))", state="attached")

    def ask(self, *requests):
        for request in requests:
            self.page.fill("#request", request)
            self.page.press("#request", "Enter")
            self.wait()

    def click(self, name, within="#scenehop"):
        self.press(self.page.locator(within).get_by_role("button", name=name, exact=True))

    def press(self, target):
        """Presses a button in this visitor's way: by mouse, by finger, or by reaching it with Tab."""
        target = self.page.locator(target) if isinstance(target, str) else target
        if self.way == "keyboard":
            target.press("Shift+Tab")
            self.page.keyboard.press("Tab")
            expect(target).to_be_focused()
            self.page.keyboard.press("Enter")
        elif self.way == "phone":
            self.page.wait_for_timeout(400)  # or it might be the second half of a double tap
            target.tap()
        else:
            target.click()
        self.wait()

    def hit(self, place):
        """The selector of the hit at that place, from 1."""
        return f".lists > :first-child .tile:nth-child({place})"

    def hits(self, within=".lists > :first-child"):
        script = "thumbs => thumbs.map(each => JSON.parse(each.dataset.do).id)"
        return self.page.locator(f"{within} .tile .thumb").evaluate_all(script)

    def pick(self, place):
        self.press(f"{self.hit(place)} .thumb")
        if self.way == "phone":
            self.click("Go on from this")

    def on_screen(self):
        return self.page.get_attribute(".current img", "data-id")

    def start(self, id):
        self.page.evaluate("id => scenehop.send({do: 'start', id})", id)

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.page.locator(selector).all_text_contents()]

    def pictures(self):
        """The ids of the large pictures, once their pixels are there."""
        self.page.wait_for_function(
            "[...document.querySelectorAll('.pair .frame img')].every(each => each.naturalWidth)"
        )
        return [each.get_attribute("data-id") for each in self.page.locator(".pair .frame img").all()]

    def lit(self):
        return [each.get_attribute("data-object") for each in self.page.locator(".box.lit").all()]
