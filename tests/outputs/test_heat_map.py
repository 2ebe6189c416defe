import numpy as np
from support import invoke
from visits import record, view

from passerby import HeatMap, Watcher, read_picture
from passerby.outputs.heat_map import draw_heat
from passerby.sources.frame import Frame
from passerby.watching.heat import Heat


def test_a_path_still_shows_beside_an_hours_stand():
    heat, grey = Heat(), np.full((480, 640, 3), 128, np.uint8)
    heat.seconds[80, 20:60], heat.seconds[40, 100] = 0.05, 3600
    drawn = draw_heat(grey, heat).astype(int)
    (red, _, blue), (path_red, _, path_blue) = drawn[202, 502], drawn[402, 200]
    assert red > blue + 50
    assert path_blue > path_red + 50
    assert (drawn[250:350] == 128).all()


def test_a_cameras_map_is_saved_as_it_goes_and_never_replaces_an_earlier_one(here):
    for _ in range(2):
        live = (Frame("0", 0, time, 192, 144, lambda scale: view(), period=1, live=True) for time in (0, 61, 122))
        saved = [(here / "heat.png").exists() for _ in Watcher().run(live, [HeatMap("heat.png")])]
        assert saved[1]
    assert sorted(path.name for path in here.glob("heat*")) == ["heat.1.png", "heat.png"]


def test_count_draws_where_the_feet_were_over_the_empty_view(here):
    record(here / "a.mp4", lambda time: view(100) if time < 2 else view(), 5)
    invoke("count", "a.mp4", "--heatmap", "heat.png")
    rows, columns = np.nonzero(np.abs(read_picture("heat.png") - view().astype(int)).max(axis=2)[20:] > 70)
    assert np.hypot(np.median(columns) - 100, np.median(rows) + 20 - 132) < 6

    (here / "mine.png").write_text("mine")
    assert "--overwrite" in invoke("count", "a.mp4", "--heatmap", "mine.png", status=1).said
    assert (here / "mine.png").read_text() == "mine"
