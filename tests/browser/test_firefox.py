"""The pointer in a stock Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi itself."""

import json
import os
import re
import shutil
import subprocess
import time

import numpy as np
import pytest
from websockets.sync.client import connect

PLOT = "document.querySelector('[data-testid=knn-plot]')"


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.ask("session.new", capabilities={})
        self.context = self.ask("browsingContext.create", type="tab")["context"]
        self.ask("browsingContext.setViewport", context=self.context, viewport={"width": 1366, "height": 768})

    def ask(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.socket.recv(60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def until(self, expression):
        """Its value, once that is true."""
        for _ in range(600):
            options = {"target": {"context": self.context}, "awaitPromise": False}
            answer = self.ask("script.evaluate", expression=f"JSON.stringify({expression})", **options)
            if value := json.loads(answer.get("result", {}).get("value", "null")):
                return value
            time.sleep(0.05)
        pytest.fail(f"Never true: {expression}")

    def open(self, url):
        self.ask("browsingContext.navigate", context=self.context, url=url, wait="complete")
        self.until(f"{PLOT}.dataset.k && document.querySelector('[data-test-script-state=notRunning]') && true")

    def drag(self, element, *places):
        """Through these shares of the element's width and height."""
        box = self.until(f"{element}.getBoundingClientRect()")
        pixels = np.array(places) * [box["width"], box["height"]] + [box["x"], box["y"]]
        first, *others = [{"type": "pointerMove", "x": int(x), "y": int(y), "duration": 60} for x, y in pixels]
        actions = [first, {"type": "pointerDown", "button": 0}, *others, {"type": "pointerUp", "button": 0}]
        mouse = {"type": "pointer", "id": "mouse", "actions": actions}
        self.ask("input.performActions", context=self.context, actions=[mouse])


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This test needs a Firefox on the PATH.")
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')  # so it reaches only the server
    command = [program, "--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(filter(None, (re.search(r"ws://127\S+", line) for line in process.stderr)))[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_dragging_painting_and_drawing(firefox, server):
    area = f"{PLOT}.querySelector('.area')"
    firefox.open(f"{server.url}/?data=ten_points&k=1")
    firefox.drag(area, (0.4, 0.6), (0.5, 0.4), (0.95, 0.05))
    assert firefox.until(f"{PLOT}.dataset.neighbors === '9'")

    firefox.open(f"{server.url}/?data=canvas")
    firefox.drag("[...document.querySelectorAll('.knn button')].find(b => b.textContent === 'Brush')", (0.5, 0.5))
    firefox.drag(area, (0.2, 0.2), (0.4, 0.2), (0.7, 0.2))
    assert firefox.until(f"{PLOT}.querySelectorAll('.point').length > 3")

    firefox.open(f"{server.url}/?data=digits")
    ring = [(0.5 + 0.25 * np.cos(turn), 0.5 + 0.4 * np.sin(turn)) for turn in np.linspace(0, 6.3, 14)]
    firefox.drag("document.querySelector('.pad svg')", *ring)
    assert firefox.until("document.querySelector('.verdict bdi').textContent === '0'")
