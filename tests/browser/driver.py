"""Uses the dashboard as a person would."""

import re
from pathlib import Path

from playwright.sync_api import expect


class Tab:
    def __init__(self, browser, base, path="", width=1366, height=768, **options):
        self.page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
        self.base, self.faults = base, []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._check_address)
        self.page.on("websocket", self._check_address)
        self.page.goto(f"{base}/{path}")
        self.plot, self.panel = self.page.get_by_test_id("knn-plot"), self.page.locator(".knn .panel").first
        self.main = self.page.get_by_test_id("stMain")

    def _check_address(self, request):
        if not re.match(rf"data:|(blob:)?(http|ws){re.escape(self.base.removeprefix('http'))}/", request.url):
            self.faults.append(f"a request to {request.url}")

    def settle(self):
        """Wait until the app has been at rest for a moment, with every part loaded: they arrive in any order."""
        self.page.wait_for_selector(".st-key-project, .js-plotly-plot", state="attached")
        self.page.evaluate("""async () => {
            const rests = () => document.querySelector('[data-test-script-state="notRunning"]')
                && !document.querySelector('.stSkeleton, [data-testid="stSkeleton"]');
            for (let calm = 0; calm < 10; await new Promise((done) => setTimeout(done, 30)))
                calm = rests() ? calm + 1 : 0;
        }""")
        return self

    def drawn(self, more=True):
        """Wait for the plot, and unfold the Playground's controls."""
        expect(self.plot).to_have_attribute("data-k", re.compile(r"\d"))
        folded = self.settle().page.locator(".knn.full:not(.more, .presenting)")
        return self.press("More") if more and folded.count() else self

    def go(self, name):
        self.page.locator("header").get_by_role("link", name=name).click()
        return self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).or_(
            self.page.get_by_text(name, exact=True)
        ).first.click()
        return self.settle()

    def escape(self):
        self.page.keyboard.press("Escape")
        return self.settle()

    def pick(self, label, option):
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.type(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def upload(self, file, which=0):
        if not isinstance(file, Path):
            file = {"name": file[0], "mimeType": "text/csv", "buffer": file[1]}
        field = self.settle().page.locator("input[type=file]").nth(which).element_handle()
        field.set_input_files(file)
        self.page.wait_for_function("field => !field.isConnected", arg=field)  # a file that is used empties its widget
        return self.settle()

    def download(self, name):
        with self.page.expect_download() as saved:
            self.page.get_by_role("button", name=name).first.click()
        return Path(saved.value.path()).read_bytes()

    def shows(self, text):
        expect(self.main).to_contain_text(text)
        return self

    def shows_anywhere(self, text):
        """In a dialog or a menu too."""
        expect(self.page.locator("body")).to_contain_text(text)
        return self

    def wait_for(self, text):
        """Like `shows`, but it looks often enough to be timed."""
        self.page.wait_for_function(
            "text => document.body.innerText.includes(text)", arg=text, polling=20, timeout=120_000
        )
        return self

    def at(self, across, down):
        """The pixel at these shares of the plot's area."""
        box = self.plot.locator(".area").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def click_plot(self, across, down):
        self.page.mouse.click(*self.at(across, down))
        return self.settle()

    def drag(self, start, stop):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*stop), steps=12)
        self.page.mouse.up()
        return self.settle()

    def type_point(self, x, y):
        for field, value in zip(self.page.locator(".knn .coordinates input").all(), (x, y), strict=True):
            field.fill(str(value))
            field.press("Enter")
        return self.settle()

    def numbers(self, name):
        return [float(text) for text in self.plot.get_attribute(f"data-{name}").split(",") if text]

    def points(self):
        return self.plot.locator(".chart .point").count()

    def axes(self):
        return self.plot.locator(".chart").evaluate(
            "chart => [...chart.layout.xaxis.range, ...chart.layout.yaxis.range]"
        )
