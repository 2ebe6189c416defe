import gc
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from passerby.cli import options
from passerby.cli.signals import stopping_between_frames
from passerby.errors import import_extra

LIBRARIES = ("starlette", "uvicorn", "python_multipart", "pydantic", "tomlkit", "paho.mqtt", "urllib3", "filelock")


def serve(
    cameras: Annotated[
        Path | None,
        typer.Argument(metavar="[CAMERAS.toml]", help="The cameras. Without it, only recorders' requests are served."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here. Any address but loopback needs PASSERBY_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8420,
) -> None:
    """Keep watching cameras, with a web page, MQTT, and a detector for recorders."""
    for library in LIBRARIES:
        import_extra(library, "serve")
    from passerby.server.config import read_config
    from passerby.server.running import run

    config = read_config(cameras)
    detector = options.detector(config.method, None, None, 1, None)
    # The other commands put off collecting cycles, which a process that runs for months cannot afford.
    gc.freeze()
    gc.set_threshold(5_000)
    with suppress(KeyboardInterrupt), stopping_between_frames() as stop:  # being stopped is how it ends
        run(config, cameras, detector, host, port, stop)
