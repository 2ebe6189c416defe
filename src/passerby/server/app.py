"""The HTTP application: its addresses, and how a failure is answered."""

import sqlite3

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from passerby.errors import InputError, OutputError
from passerby.server import api, pages
from passerby.server.detection import Detection
from passerby.server.guard import DETECTION_PATH, PAGES, Access, Guard, failure
from passerby.server.service import Service

STATUSES: dict[type[Exception], int] = {OutputError: 500, InputError: 400, ClientDisconnect: 400}


def application(service: Service, access: Access) -> ASGIApp:
    detection = Detection(service.detector, service.config.detection, access)
    routes = [
        Route(DETECTION_PATH, detection.answer, methods=["POST"]),
        *api.ROUTES,
        *pages.ROUTES,
        Mount("/static", StaticFiles(packages=[("passerby.server", "static")])),
    ]
    app = Starlette(
        routes=routes, exception_handlers=dict.fromkeys([HTTPException, sqlite3.Error, Exception, *STATUSES], _refuse)
    )
    app.state.service, app.state.access = service, access
    return Guard(app, access)


async def _refuse(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, reason, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, sqlite3.Error):
        status, reason = 503, f"the database cannot be read at the moment ({error})"
    else:
        known = ((status, str(error)) for kind, status in STATUSES.items() if isinstance(error, kind))
        status, reason = next(known, (500, "an internal error, which the log describes"))
    if request.scope["path"] in PAGES:
        return pages.render("error.html", status, reason=reason)
    return failure(status, reason, headers)
