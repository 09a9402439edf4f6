"""The HTTP server, over the tiny model."""

import json
import logging
import re
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import fields
from threading import Event, Thread
from urllib.parse import urlsplit

import httpx
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright
from stories import ROWS

from hf_headlines.app.batcher import Batcher
from hf_headlines.app.server import build_app, build_server, listen, serve
from hf_headlines.modeling.generation.options import GENERATE_ARGUMENTS, HeadlineOptions
from hf_headlines.pipeline import HeadlinePipeline

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]
JSON = {"content-type": "application/json"}


class Watched:
    """A pipeline that records its batches, waits while `free` is unset, and crashes on the word "poison"."""

    def __init__(self, pipe):
        self.pipe, self.batches, self.busy, self.free = pipe, [], Event(), Event()
        self.free.set()

    def __getattr__(self, name):
        return getattr(self.pipe, name)

    def try_each(self, articles, **options):
        self.batches.append(articles)
        self.busy.set()
        assert self.free.wait(60)
        if any("poison" in article for article in articles):
            raise RuntimeError(f"Choked on {articles}")
        return self.pipe.try_each(articles, **options)


@pytest.fixture
def pipe(trained):
    return HeadlinePipeline(trained)


@pytest.fixture
def watched(pipe):
    return Watched(pipe)


@pytest.fixture
def client(watched):
    with TestClient(build_app(watched, max_body=50_000, max_waiting=2), base_url="http://127.0.0.1") as client:
        yield client


@contextmanager
def running(pipe, **limits):
    with listen("127.0.0.1", 0) as listener:
        server, address = build_server(pipe, listener, **limits), f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := Thread(target=server.run, args=([listener],))).start()
        try:
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def until_waiting(client, count):
    for _ in range(3000):
        if client.get("/health").json()["waiting"] == count:
            return
        time.sleep(0.01)
    pytest.fail(f"The queue never held {count}.")


def about(results):
    """Sums run in another order in a batch."""
    return [{**each, "score": pytest.approx(each["score"], abs=1e-3)} for each in results]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"style": ["plain", "humor"], "max_chars": 40, "keywords": "penguins", "sober": False, "strength": 1},
        {"case": "title", "avoid": ["nap"], "min_chars": 10, "template": None},
        {"generate_kwargs": {"num_beams": 2}, "length_penalty": 1, "truncation": False},
    ],
)
def test_generate_answers_what_python_returns(client, pipe, options):
    assert client.post("/generate", json={"article": ZOO, **options}).json() == pipe(ZOO, **options)


@pytest.mark.parametrize("body", [{"headline": "Zoo opens in Paris", "article": ZOO}, {"headline": "Zoo opens"}])
def test_score_answers_what_python_returns(client, pipe, body):
    assert client.post("/score", json=body).json() == pipe.score(**body)


def test_openapi_lists_and_explains_every_argument(client):
    listed = client.get("/openapi.json").json()["components"]["schemas"]["GenerateRequest"]["properties"]
    wanted = {each.name for each in fields(HeadlineOptions)} | {*GENERATE_ARGUMENTS, "truncation", "generate_kwargs"}
    assert set(listed) == wanted - {"asked", "settings", "logits_processor"} | {"article"}
    assert [name for name, each in listed.items() if not each.get("description")] == []
    assert listed["max_chars"]["description"].startswith("A hard limit")


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"style": "plain"}, 422, "article is missing"),
        ({"article": [ZOO] * 100}, 422, "article: Input should be a valid string"),
        ({"article": " "}, 422, "The article is empty"),
        ({"article": ZOO, ZOO * 100: 1}, 422, "Unknown argument"),
        ({"article": ZOO, "generate_kwargs": {"colour": 1}}, 422, "Unknown argument 'colour'"),
        ({"article": ZOO, "style": ZOO * 100}, 422, "style"),
        ({"article": ZOO, "style": "\ud800"}, 422, "style"),
        ({"article": ZOO, "sober": "no"}, 422, "sober: Input should be a valid boolean or 'auto'"),
        ({"article": ZOO, "num_headlines": 21}, 422, "from 1 to 20"),
        ({"article": ZOO, "temperature": "hot"}, 422, "temperature"),
        ({"article": ZOO, "length_penalty": float("nan")}, 422, "length_penalty"),
        ({"article": ZOO, "suppress_tokens": [10**9]}, 422, "suppress_tokens"),
        ({"article": ZOO * 100, "max_chars": 1}, 422, "no headline"),
        ([ZOO] * 100, 422, "JSON object"),
        ('{"article": "' + ZOO * 100, 400, "not valid JSON"),
        ("[" * 40_000, 400, "parsing the body"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_bad_input_gets_one_short_line_and_is_not_logged(client, caplog, body, status, words):
    caplog.set_level(logging.DEBUG)
    response = client.post("/generate", content=body if isinstance(body, str) else json.dumps(body), headers=JSON)
    detail = response.json()["detail"]
    assert response.status_code == status and words in detail
    assert len(response.text) < 350 and "\n" not in detail and "zoo" not in caplog.text


def test_a_crash_is_logged_without_the_article(client, caplog):
    response = client.post("/generate", json={"article": f"{ZOO} It was poison."})
    assert response.status_code == 500 and "RuntimeError" in caplog.text and "try_each" in caplog.text
    assert "penguins" not in caplog.text + response.text
    assert client.post("/generate", json={"article": ZOO}).status_code == 200


def test_a_web_page_cannot_drive_it(client, pipe):
    hosts = {"localhost:8000": 200, "[::1]:8000": 200, "news.example": 403, "127.0.0.1.news.example": 403, "[": 403}
    assert {host: client.get("/health", headers={"host": host}).status_code for host in hosts} == hosts
    for headers in ({}, {"content-type": "text/plain"}, {"content-type": "text/plain; application/json"}):
        assert client.post("/generate", content=json.dumps({"article": ZOO}), headers=headers).status_code == 415
    assert TestClient(build_app(pipe, loopback=False), base_url="http://cms.example").get("/health").status_code == 200


def test_a_large_body_is_refused_with_or_without_a_length(client):
    body = json.dumps({"article": ZOO * 1000}).encode()
    for content in (body, iter([body[:30_000], body[30_000:]])):
        response = client.post("/generate", content=content, headers=JSON)
        assert response.status_code == 413 and "50,000 bytes" in response.json()["detail"]
    assert "content-length" not in response.request.headers


def test_a_full_queue_says_when_to_retry_and_health_still_answers(client, watched):
    watched.free.clear()
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(client.post, "/generate", json={"article": ZOO})]
        assert watched.busy.wait(60)
        answers += [pool.submit(client.post, "/generate", json={"article": BANK}) for _ in range(2)]
        until_waiting(client, 2)
        refused = client.post("/score", json={"headline": "Zoo opens"})
        watched.free.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
    assert [each.result().status_code for each in answers] == [200] * 3
    assert watched.batches == [[ZOO], [BANK, BANK]]


def test_equal_options_share_a_batch_and_no_one_fails_a_neighbour(watched, pipe):
    batcher, humor = Batcher(watched, 20), {"style": "humor", "max_chars": 50}
    zoo, unknown = batcher.generate(ZOO, humor), batcher.generate(ZOO, {"style": "opera"})
    poisoned, empty = batcher.generate("poison", {}), batcher.generate(" ", humor)
    bank, plain = batcher.generate(BANK, dict(reversed(humor.items()))), batcher.generate(BANK, {})
    batcher.start()
    batcher.close()
    assert watched.batches[:3] == [[ZOO, " ", BANK], [ZOO], ["poison", BANK]]
    assert [zoo.result(), bank.result()] == [about(pipe(article, **humor)) for article in (ZOO, BANK)]
    assert plain.result() == pipe(BANK)
    assert [type(each.exception()) for each in (unknown, poisoned, empty)] == [ValueError, RuntimeError, ValueError]


def test_a_port_in_use_is_one_line(pipe):
    with listen("127.0.0.1", 0) as taken, pytest.raises(OSError, match=r"^Cannot listen on 127.0.0.1, port \d+: .*\.$"):
        serve(pipe, "127.0.0.1", taken.getsockname()[1])


@pytest.mark.slow
def test_eight_clients_each_get_what_the_pipeline_gives(watched, pipe, caplog):
    caplog.set_level(logging.DEBUG, "uvicorn.access")
    bodies = [{"article": article, "style": style} for article in (ZOO, BANK, " ") for style in ("plain", "humor")]
    wanted = [pipe.try_each([body["article"]], style=body["style"])[0] for body in bodies]
    wanted = [{"detail": str(each)} if isinstance(each, ValueError) else about(each) for each in wanted]

    def ask(first):
        turns = [turn % len(bodies) for turn in range(first, first + 6)]
        return [client.post("/generate", json=bodies[turn]).json() for turn in turns], [wanted[each] for each in turns]

    with running(watched) as client, ThreadPoolExecutor(8) as pool:
        for answers, expected in pool.map(ask, range(8)):
            assert answers == expected
        assert client.get("/generate", params={"article": ZOO}).status_code == 405
        assert client.get("/health", headers={"host": "news.example"}).status_code == 403
    assert max(map(len, watched.batches)) > 1
    assert not [each for each in caplog.records if "penguins" in each.getMessage() and "http" not in each.name]


@pytest.mark.slow
def test_a_client_that_leaves_gives_up_its_place(watched):
    watched.free.clear()
    with running(watched) as client, ThreadPoolExecutor() as pool:
        first, body = pool.submit(client.post, "/generate", json={"article": ZOO}), json.dumps({"article": BANK})
        assert watched.busy.wait(60)
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as impatient:
            head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
            impatient.sendall(f"POST /generate HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            until_waiting(client, 1)
        until_waiting(client, 0)
        watched.free.set()
        assert first.result().status_code == 200
    assert watched.batches == [[ZOO]]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_openapi_page_loads_nothing_from_another_host(pipe):
    hosts = set()

    def only_loopback(route):
        hosts.add(host := urlsplit(route.request.url).hostname)
        return route.continue_() if host == "127.0.0.1" else route.abort()

    with running(pipe) as client, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route("**/*", only_loopback)
        page.goto(f"{client.base_url}/docs")
        page.get_by_role("button", name=re.compile("^GenerateRequest")).click()
        expect(page.get_by_text("num_headlines", exact=True)).to_be_visible(timeout=30_000)
    assert hosts == {"127.0.0.1"}
