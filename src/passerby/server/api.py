"""The addresses that give data and pictures, and the one that changes a place."""

import itertools
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from passerby.errors import InputError
from passerby.outputs.heat_map import draw_heat
from passerby.server.config import PLACE_KINDS, mistakes
from passerby.server.downloads import counts_csv, events_csv
from passerby.server.editing import Edit
from passerby.server.names import slug
from passerby.server.pictures import jpeg, with_boxes
from passerby.server.queries import camera_of, period_of, service_of

LEAST_WIDTH, USUAL_WIDTH, MOST_WIDTH = 64, 960, 1920
BLANK = np.full((360, 640, 3), 40, np.uint8)


async def health(request: Request) -> Response:
    """It needs no token, so it names nothing. It takes no camera's lock, so that it answers when one hangs."""
    service = service_of(request)
    cameras = service.cameras.values()
    down, overloaded = sum(camera.is_down for camera in cameras), sum(camera.is_overloaded for camera in cameras)
    figures = {"cameras": len(cameras), "down": down, "overloaded": overloaded, "troubles": len(service.troubles())}
    if service.is_broken():
        return JSONResponse({"status": "broken"} | figures, 503)
    return JSONResponse({"status": "degraded" if down or overloaded or figures["troubles"] else "ok"} | figures)


def status(request: Request) -> Response:
    service = service_of(request)
    cameras = [asdict(camera.status()) for camera in service.cameras.values()]
    return JSONResponse({"cameras": cameras, "troubles": service.troubles()})


def picture(request: Request) -> Response:
    """Encoded on request, so that a camera which nobody looks at costs nothing more."""
    if (view := camera_of(request).view(_width(request))) is None:
        raise HTTPException(404, "the camera has sent no picture yet")
    return Response(jpeg(with_boxes(*view)), media_type="image/jpeg")


def heat_map(request: Request) -> Response:
    camera, period = camera_of(request), period_of(request)
    heat = service_of(request).history(camera).heat(period.first, period.last)
    if period.has_today:
        heat += camera.recorder.heat
    view = camera.view(_width(request), empty=True)
    return Response(jpeg(draw_heat(view[0] if view else BLANK, heat)), media_type="image/jpeg")


def snapshot(request: Request) -> Response:
    snapshots = service_of(request).snapshots
    try:
        if snapshots:
            return Response(snapshots.path(request.path_params["id"]).read_bytes(), media_type="image/jpeg")
    except OSError:
        pass
    raise HTTPException(404, "there is no such snapshot")


def events(request: Request) -> Response:
    return _download(request, "events", events_csv(service_of(request).history(camera_of(request)), period_of(request)))


def counts(request: Request) -> Response:
    camera = camera_of(request)
    return _download(
        request, "counts", counts_csv(service_of(request).history(camera), period_of(request), camera.config)
    )


async def places(request: Request) -> Response:
    camera = camera_of(request)
    if request.method == "POST":
        # No form on another site can send this type.
        if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
            raise HTTPException(415, "send application/json")
        try:
            edit = Edit.model_validate_json(await request.body())
        except ValidationError as error:
            raise InputError(mistakes(error)) from None
        await run_in_threadpool(service_of(request).edit, camera, edit)
    return JSONResponse({"size": camera.size} | {kind: getattr(camera.config, kind) for kind in PLACE_KINDS})


def _width(request: Request) -> int:
    try:
        return min(max(int(request.query_params.get("width", USUAL_WIDTH)), LEAST_WIDTH), MOST_WIDTH)
    except ValueError:
        raise InputError("`width` must be a whole number") from None


def _download(request: Request, what: str, text: Iterator[str]) -> Response:
    period = period_of(request)
    days = period.last if period.days == 1 else f"{period.first}-to-{period.last}"
    headers = {"Content-Disposition": f'attachment; filename="{slug(camera_of(request).name)}-{what}-{days}.csv"'}
    start = list(itertools.islice(text, 2))  # so that an unreadable store is an error, and not an empty file
    return StreamingResponse(itertools.chain(start, text), headers=headers, media_type="text/csv")


ROUTES = [
    Route("/health", health),
    Route("/api/status", status),
    Route("/api/picture.jpg", picture),
    Route("/api/heat.jpg", heat_map),
    Route("/api/snapshots/{id:int}.jpg", snapshot),
    Route("/api/events.csv", events),
    Route("/api/counts.csv", counts),
    Route("/api/places", places, methods=["GET", "POST"]),
]
