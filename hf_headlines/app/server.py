"""The pipeline as JSON over HTTP. No article is logged, and so no error's message either: some quote the article."""

import asyncio
import logging
import socket
import sys
import traceback
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address
from queue import Full
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from pydantic_core import to_json

from .batcher import Batcher
from .guard import Guard
from .schema import Refusal, ScoreRequest, generate_request

MAX_BODY = 4_000_000  # bytes
MAX_WAITING = 64
RETRY_SECONDS = 5
_LONGEST_DETAIL = 300
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": cause}
    for status, cause in {
        413: "The body is too large.",
        415: "The body is not sent as application/json.",
        422: "An argument or the article is refused, or no headline meets the request.",
        503: "The queue is full. Wait for Retry-After seconds.",
    }.items()
}
logger = logging.getLogger(__name__)


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    """A message may quote a caller's value, of any length and with half a surrogate pair."""
    line = " ".join(detail.encode(errors="replace").decode().split())
    if len(line) > _LONGEST_DETAIL:
        line = f"{line[: _LONGEST_DETAIL - 85]} ... {line[-80:]}"
    return JSONResponse({"detail": line}, status, headers)


async def _invalid(_: Request, error: Any) -> Response:
    """FastAPI's own answer sends the whole body back."""
    problems = error.errors()
    kind, place = problems[0]["type"], problems[0]["loc"][1:]
    if kind == "json_invalid":
        return _refuse(400, f"The body is not valid JSON, from character {place[0]}.")
    if not place:
        return _refuse(422, 'The body must be a JSON object, such as {"article": "..."}.')
    place = place[: 2 if place[0] == "generate_kwargs" else 1]
    if kind == "missing":
        return _refuse(422, f"{place[-1]} is missing.")
    if kind == "extra_forbidden":
        return _refuse(422, f"Unknown argument {str(place[-1])[:40]!r}. /docs lists the known ones.")
    # A union fails once for each of its members.
    wanted = dict.fromkeys(each["msg"] for each in problems if each["loc"][1 : len(place) + 1] == place)
    return _refuse(422, f"{place[-1]}: " + " or ".join(wanted).replace(" or Input should be", " or") + ".")


async def _answer(request: Request, submit: Callable[[], Future[Any]]) -> Response:
    try:
        result = asyncio.wrap_future(submit())
    except Full:
        return _refuse(503, "Too many requests are waiting. Try again shortly.", {"Retry-After": str(RETRY_SECONDS)})
    # The body is read, so the only message left is that the client has gone. Its place in the queue is then freed.
    gone = asyncio.ensure_future(request.receive())
    await asyncio.wait([result, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if result.cancel():
        return Response(status_code=499)
    try:
        return Response(to_json(result.result(), inf_nan_mode="null"), media_type="application/json")
    except ValueError as error:
        return _refuse(422, str(error))
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))
        logger.error("%s failed with %s, at:\n%s", request.scope["path"], type(error).__name__, frames)
        return _refuse(500, f"The server failed with {type(error).__name__}. Its log says where.")


def build_app(pipe: Any, loopback: bool = True, max_body: int = MAX_BODY, max_waiting: int = MAX_WAITING) -> FastAPI:
    """The ASGI app over one pipeline. With `loopback`, it answers only to this machine's own names."""
    batcher = Batcher(pipe, max_waiting)
    GenerateRequest: Any = generate_request(len(pipe.model.processor.tokenizer))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        batcher.start()
        yield
        await asyncio.to_thread(batcher.close)

    app = FastAPIOffline(
        title="hf-headlines",
        description="News headlines in a chosen style. `/health` lists this model's styles.",
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # It would send the schema's address to swagger.io.
        telemetry={"tracing": False, "logs": False},  # These would export errors, with their messages.
    )
    app.add_middleware(Guard, loopback=loopback, max_body=max_body)
    app.add_exception_handler(RequestValidationError, _invalid)

    @app.post("/generate", response_model=list[dict[str, Any]], responses=_REFUSALS)
    async def generate(body: GenerateRequest, request: Request) -> Response:
        """Headlines for one article, as the pipeline returns them: style by style, best first."""
        options = body.model_dump(exclude_unset=True, exclude_none=True, exclude={"article"})
        return await _answer(request, lambda: batcher.generate(body.article, options))

    @app.post("/score", response_model=dict[str, Any], responses=_REFUSALS)
    async def score(body: ScoreRequest, request: Request) -> Response:
        """Check a headline of your own, as the pipeline's `score` does."""
        return await _answer(request, lambda: batcher.score(body.headline, body.article))

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers even while the model works, with its styles and the number of requests that wait for it."""
        return {"status": "ok", "styles": pipe.styles, "waiting": batcher.waiting}

    return app


def listen(host: str, port: int) -> socket.socket:
    """Bound here, so that a port in use is an `OSError` of one line. Port 0 takes any that is free."""
    if not 0 <= port <= 65535:
        raise ValueError(f"A port is a number from 0 to 65535, not {port}.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise OSError(f"Cannot listen on {host}, port {port}: {str(error.strerror).split(' (')[0]}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on sockets that it made.
    return listener


def build_server(pipe: Any, listener: socket.socket, **limits: int) -> uvicorn.Server:
    """Ready for `run([listener])`. It has no access log, as a mistaken client may put the article in the address."""
    app = build_app(pipe, ip_address(listener.getsockname()[0]).is_loopback, **limits)
    return uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning", log_config=None, ws="none"))


def on_a_passing_thread(load: Callable[[], Any]) -> Any:
    """A thread that has used torch keeps its OpenMP workers. Beside the batcher's own, they halve its speed."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(load).result()


def serve(pipe: Any, host: str, port: int) -> None:
    """Answer until interrupted, and then finish the requests in hand."""
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        server = build_server(pipe, listener)
        name, port = listener.getsockname()[:2]
        address = f"http://{f'[{name}]' if ':' in name else name}:{port}"
        print(f"Listening on {address}. The arguments are at {address}/docs", file=sys.stderr)
        if not ip_address(name).is_loopback:
            print("Anyone who can reach this address can use it: the server asks for no password.", file=sys.stderr)
        server.run([listener])
