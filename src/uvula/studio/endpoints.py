"""From a plain function to an endpoint: JSON comes in; JSON, with arrays as bytes, goes out."""

import inspect
import json
import traceback
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from uvula.errors import UvulaError
from uvula.shape.arrays import Array

MAX_REQUEST_BYTES = 2**20
"""The largest real request, one frame's contours, has a few kilobytes."""
DECIMALS = 4
"""Of pixels and millimetres from the page: as many as a label file keeps."""


class Conflict(UvulaError):
    """An edit that was made without seeing the latest one."""


def action(path: str, function: Callable[..., Any]) -> Route:
    """A POST whose path parameters and JSON fields are the function's arguments."""
    signature = inspect.signature(function)

    async def endpoint(request: Request) -> Response:
        if int(request.headers.get("content-length", MAX_REQUEST_BYTES)) >= MAX_REQUEST_BYTES:
            return JSONResponse(
                {"error": "A request must state a length under 1 MiB."},
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            )
        try:
            bound = signature.bind(**request.path_params, **await request.json())
        except (TypeError, ValueError) as error:
            return JSONResponse(
                {"error": f"The request is malformed: {error}"}, HTTPStatus.BAD_REQUEST
            )
        try:
            reply = await run_in_threadpool(function, *bound.args, **bound.kwargs)
        except Exception as error:
            status = HTTPStatus.CONFLICT if isinstance(error, Conflict) else HTTPStatus.BAD_REQUEST
            return JSONResponse({"error": explain(error)}, status)
        return reply if isinstance(reply, Response) else pack(reply)

    return Route(path, endpoint, methods=["POST"])


def explain(error: Exception) -> str:
    """What to tell the user. A fault of ours also leaves its traceback in the terminal."""
    if isinstance(error, UvulaError | OSError):
        return str(error)
    traceback.print_exception(error)
    return f"Unexpected {type(error).__name__}: {error}. The terminal has the details."


def pack(reply: object) -> Response:
    """A line of JSON, then the bytes of the arrays that it refers to. `api.js` undoes this."""
    arrays: list[bytes] = []

    def refer(array: Array) -> dict[str, object]:
        start = sum(map(len, arrays))
        arrays.append(array.tobytes())
        return {"dtype": array.dtype.name, "bytes": [start, start + array.nbytes]}

    line = json.dumps(reply, default=refer, allow_nan=False).encode()
    return Response(b"".join([line, b"\n", *arrays]), media_type="application/octet-stream")


def finite_array(values: object, shape: tuple[int, ...], what: str) -> Array:
    """Numbers from the page, checked and rounded. `what` names them in an error."""
    array = np.asarray(values, float)
    if array.shape != shape or not np.isfinite(array).all():
        raise UvulaError(f"{what} must be {'×'.join(map(str, shape))} numbers.")
    return array.round(DECIMALS)
