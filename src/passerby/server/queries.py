"""What a request's query asks about. Names go in the query, where a slash or dots in one mean nothing."""

from starlette.exceptions import HTTPException
from starlette.requests import Request

from passerby.server.camera import Camera
from passerby.server.periods import Period
from passerby.server.service import Service


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def camera_of(request: Request) -> Camera:
    if camera := service_of(request).cameras.get(request.query_params.get("camera", "")):
        return camera
    raise HTTPException(404, "there is no such camera")


def period_of(request: Request) -> Period:
    query = request.query_params
    return Period.parse(service_of(request).calendar, query.get("day"), query.get("days"))
