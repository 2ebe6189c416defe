"""The page. The server renders all of it; scripts fetch its changing parts again, and draw the places."""

import sqlite3
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from passerby import __version__
from passerby.server.chart import chart_of, places_in
from passerby.server.guard import Access
from passerby.server.queries import camera_of, period_of, service_of

RECENT_SIGHTINGS = 12
LOGIN_SECONDS = 400 * 86_400  # the longest that browsers keep a cookie


def _address(path: str, **query: object) -> str:
    given = urlencode({key: value for key, value in query.items() if value is not None})
    return f"{path}?{given}" if given else path


def _duration(seconds: float) -> str:
    minutes, hours = round(seconds / 60), round(seconds / 3600)
    if seconds < 59.5:
        return f"{max(seconds, 1 if seconds else 0):.0f} s"
    if hours >= 48:
        return f"{seconds / 86_400:.1f} days"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min".removesuffix(" 0 min")


TEMPLATES = Environment(
    loader=PackageLoader("passerby.server"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(address=_address, version=__version__)
TEMPLATES.filters.update(duration=_duration, number="{:,}".format)


def render(template: str, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(TEMPLATES.get_template(template).render(values), status)


def overview(request: Request) -> Response:
    service = service_of(request)
    cameras = [camera.status() for camera in service.cameras.values()]
    return render("overview.html", cameras=cameras, troubles=service.troubles(), base=str(request.base_url))


def camera_page(request: Request) -> Response:
    return render("camera.html", **_present(request), **_past(request))


def present_parts(request: Request) -> Response:
    return render("present.html", **_present(request))


def past_parts(request: Request) -> Response:
    return render("past.html", **_past(request))


def _present(request: Request) -> dict[str, Any]:
    return {"camera": camera_of(request).status(), "troubles": service_of(request).troubles()}


def _past(request: Request) -> dict[str, Any]:
    service, camera, period = service_of(request), camera_of(request), period_of(request)
    history, edges, snapshots = service.history(camera), period.edges(), service.snapshots
    values = {"name": camera.name, "period": period, "today": service.calendar.today(), "chart": None}
    try:
        buckets, records = history.buckets(edges), history.sightings(edges[-1], RECENT_SIGHTINGS)
    except sqlite3.Error:
        return values
    places = places_in(buckets, camera.config)
    place = asked if (asked := request.query_params.get("place")) in places else next(iter(places))
    sightings = [
        (record, service.calendar.at(record.time), snapshots and snapshots.path(record.id).exists())
        for record in records
    ]
    chart = chart_of(place, places[place], buckets, service.calendar)
    return values | {"places": places, "chart": chart, "sightings": sightings}


async def login(request: Request) -> Response:
    access: Access = request.app.state.access
    camera = request.query_params.get("camera")
    onward = RedirectResponse(_address("/camera", camera=camera) if camera else "/", 303)
    if request.method != "POST":
        return onward if access.admits(request) else render("login.html", refused=False)
    async with request.form(max_files=0, max_fields=4) as form:
        if not access.is_token(str(form.get("token", "")).strip()):
            return render("login.html", 401, refused=True)
    is_secure = request.headers.get("origin", "").startswith("https:")
    onward.set_cookie(*access.cookie(), max_age=LOGIN_SECONDS, httponly=True, samesite="lax", secure=is_secure)
    return onward


ROUTES = [
    Route("/", overview),
    Route("/camera", camera_page),
    Route("/parts/present", present_parts),
    Route("/parts/past", past_parts),
    Route("/login", login, methods=["GET", "POST"]),
]
