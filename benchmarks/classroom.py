"""A class of 30 on loopback. Each visitor speaks Streamlit's protocol, as a browser does, but draws nothing."""

import asyncio
import json
import os
import random
import time

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.timing import duration, header, row
from tests.serving import served

VISITORS, BEAT = 30, 2.0
LEAVING_SECONDS = 100  # the server is told to keep a tab for a minute, not the usual hour


class Visitor:
    def __init__(self, page="", query=""):
        self.page, self.query, self.widgets, self.values, self.errors = page, query, {}, {}, 0

    async def arrive(self, url):
        self.socket = await connect(
            f"{url.replace('http', 'ws')}/_stcore/stream", subprotocols=["streamlit"], max_size=None, proxy=None
        )
        await self.rerun()
        return self

    async def rerun(self, widget=None, **value):
        """Set one widget, and return the seconds until the server has finished answering."""
        message, start = BackMsg(), time.perf_counter()
        state = message.rerun_script
        state.page_name, state.query_string = self.page, self.query
        if widget:
            identity, state.fragment_id = self.widgets[widget]
            self.values[identity] = value
        for identity, each in self.values.items():
            state.widget_states.widgets.add(id=identity, **each)
        await self.socket.send(message.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(await self.socket.recv())
            if reply.HasField("script_finished") and reply.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return time.perf_counter() - start
            element = reply.delta.new_element
            if (kind := element.WhichOneof("type")) in ("slider", "checkbox", "bidi_component"):
                widget = getattr(element, kind)
                self.widgets[getattr(widget, "label", "plot")] = (widget.id, reply.delta.fragment_id)
            if kind == "bidi_component" and "panes" in (data := json.loads(element.bidi_component.json)):
                self.pane = data["panes"][0]
            self.errors += kind in ("alert", "exception")

    async def act(self, dice):
        if dice.random() < 0.5:
            seconds = await self.rerun("K (neighbours)", double_array_value={"data": [k := dice.randint(1, 24)]})
            self.errors += self.pane["k"] != k
            return seconds
        drop = {"kind": "drop", "side": 0, "place": [dice.uniform(-3, 3), dice.uniform(-2, 2)]}
        message = {"id": dice.random(), "busy": False, "actions": [drop]}
        seconds = await self.rerun("plot", json_value=json.dumps({"message": message}))
        self.errors += self.pane["star"] != drop["place"]
        return seconds


async def lesson(title, visitors, turns, beat=BEAT):
    async def take_part(seed, visitor):
        dice, times = random.Random(f"{title} {seed}"), []
        await asyncio.sleep(dice.uniform(0, beat))
        for _ in range(turns):
            times.append(await visitor.act(dice))
            await asyncio.sleep(max(0, beat - times[-1]))
        return times

    times = np.ravel(await asyncio.gather(*(take_part(*pair) for pair in enumerate(visitors))))
    return (
        f"{len(times):,}",
        sum(visitor.errors for visitor in visitors),
        *map(duration, np.percentile(times, [50, 95])),
    )


async def sweep_for_ever(url):
    visitor = await Visitor("tune", "data=expression&n=100000&genes=30").arrive(url)
    try:
        await visitor.rerun(next(label for label in visitor.widgets if label.startswith("Use all")), bool_value=True)
        for largest in range(31, 200):
            await visitor.rerun("Largest K", double_array_value={"data": [largest]})
    finally:
        visitor.socket.transport.abort()


async def classroom(server):
    def memory():
        return f"{psutil.Process(server.pid).memory_info().rss / 2**20:.0f} MB"

    header(f"{VISITORS} visitors, 500 points each", "Actions", "Errors", "Median", "95th percentile", "Server memory")
    for page in ("", "tune"):  # so that all the code is loaded
        await (await Visitor(page).arrive(server.url)).socket.close()
    row("Before they come", *[""] * 4, memory())
    visitors = [await Visitor(query=f"n=500&seed={seed}").arrive(server.url) for seed in range(VISITORS)]
    row(title := "An action every two seconds", *await lesson(title, visitors, 15), memory())
    for title in ("As fast as they can", "And again"):
        row(title, *await lesson(title, visitors, 34, beat=0), memory())
    sweeping = asyncio.create_task(sweep_for_ever(server.url))
    await asyncio.sleep(5)
    row(title := "Every two seconds, beside a sweep of 100,000 x 30", *await lesson(title, visitors, 15), memory())
    assert not sweeping.done(), sweeping.exception()
    sweeping.cancel()
    await asyncio.gather(*(visitor.socket.close() for visitor in visitors))
    await asyncio.sleep(LEAVING_SECONDS)
    row(f"{LEAVING_SECONDS} s after they leave", *[""] * 4, memory())


def main():
    with served(env=os.environ | {"KNN_LAB_KEEP_MINUTES": "1"}) as server:
        asyncio.run(classroom(server))
