"""What the server refuses before it parses a request."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from fastapi.datastructures import Headers
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def _names_this_machine(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False


class Guard:
    """Starlette's own host and size checks answer in plain text, and a client expects JSON with every refusal."""

    def __init__(self, app: ASGIApp, loopback: bool, max_body: int) -> None:
        self.app, self.loopback, self.max_body = app, loopback, max_body
        self.too_large = f"The request is over the limit of {max_body:,} bytes."

    def _refusal(self, method: str, headers: Headers) -> tuple[int, str] | None:
        # A web page reaches loopback by pointing its own name at it, or by posting a form, which cannot be JSON.
        if self.loopback and not _names_this_machine(headers.get("host", "")):
            return 403, "This server answers only to localhost. To reach it by another name, start it with --host."
        if method == "POST" and headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
            return 415, "Send JSON, with the header Content-Type: application/json."
        if int(headers.get("content-length", 0)) > self.max_body:
            return 413, self.too_large
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope["method"], Headers(scope=scope))):
            return await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)
        size = 0

        async def counted() -> Message:  # A chunked body declares no length.
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > self.max_body:
                raise HTTPException(413, self.too_large)
            return message

        await self.app(scope, counted, send)
