"""The detection interface of DeepStack and CodeProject.AI, which recorders speak."""

import asyncio
import math
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from passerby.detections import Detections
from passerby.detector import Detector
from passerby.scene import available_cores
from passerby.server.config import DetectionConfig
from passerby.server.guard import Access, busy
from passerby.server.trouble import Trouble
from passerby.sources.frame import Frame
from passerby.sources.pictures import open_picture

DEFAULT_CONFIDENCE = 0.4  # Frigate sends none, reads down to this, and then applies its own thresholds
MOST_PIXELS = 40_000_000
MOST_WAITING, LONGEST_WAIT = 16, 2.0  # pictures, and seconds
# Pillow knows many more formats, some by running other programs.
JPEG_PNG_BMP_OR_WEBP = re.compile(rb"\xff\xd8\xff|\x89PNG|BM|RIFF....WEBP", re.DOTALL)


class Detection:
    def __init__(self, detector: Detector, config: DetectionConfig, access: Access) -> None:
        self._detector, self._config, self._access = detector.with_settings(threshold=0.0, threads=1), config, access
        workers = available_cores() + 1  # the spare one fills a core while another waits for the GIL
        self._pool = ThreadPoolExecutor(workers, "detection")
        self._most_accepted = workers + MOST_WAITING
        self._accepted = 0
        self._wrong_key = Trouble("Detection")  # Frigate shows no refusal, so the log must

    async def answer(self, request: Request) -> Response:
        self._refuse_if_full()
        content, least = await self._read(request)
        self._refuse_if_full()
        self._accepted += 1
        try:
            people = await asyncio.wrap_future(self._pool.submit(self._detect, content, time.monotonic()))
        finally:
            self._accepted -= 1
        return JSONResponse({"success": True, "predictions": _predictions(people, least)[: self._config.most_people]})

    def _refuse_if_full(self) -> None:
        if self._accepted >= self._most_accepted:
            raise busy()

    async def _read(self, request: Request) -> tuple[bytes, float]:
        """The picture's bytes, and the lowest confidence wanted."""
        async with request.form(max_files=4, max_fields=16) as form:
            access = self._access
            if access.guards_detection and not (access.is_token(form.get("api_key")) or access.admits(request)):
                self._wrong_key.report("refusing requests whose api_key is not the token")
                raise HTTPException(401, "api_key must be the server's token")
            if not isinstance(image := form.get("image"), UploadFile):
                raise HTTPException(400, "send the picture as the file `image` of a multipart form")
            return await image.read(), _confidence(form.get("min_confidence") or DEFAULT_CONFIDENCE)

    def _detect(self, content: bytes, accepted_at: float) -> Detections:
        if time.monotonic() - accepted_at > LONGEST_WAIT:
            raise busy()
        if not JPEG_PNG_BMP_OR_WEBP.match(content):
            raise HTTPException(400, "the image must be a JPEG, PNG, BMP or WebP")
        render, size = open_picture(content)
        if size[0] * size[1] > MOST_PIXELS:
            raise HTTPException(413, f"{size[0]} x {size[1]} exceeds the limit of {MOST_PIXELS} pixels")
        return self._detector.detect(Frame("image", 0, None, *size, render))


def _confidence(field: Any) -> float:
    with suppress(ValueError, TypeError):
        if 0 <= (value := float(field)) <= 1:
            return value
    raise HTTPException(400, "min_confidence must be a number from 0 to 1")


def _predictions(people: Detections, least: float) -> list[dict[str, Any]]:
    return [
        {"label": "person", "confidence": score}
        | {"x_min": int(left), "y_min": int(top), "x_max": math.ceil(right), "y_max": math.ceil(bottom)}
        for (left, top, right, bottom), score in zip(people.xyxy.round(3).tolist(), people.scores.tolist(), strict=True)
        if score >= least
    ]
