-- Version 1. Times are POSIX milliseconds.

-- A sighting or a visit is stored when it begins, and its row grows while it lasts.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL, -- 'sighting', 'in', 'out' or 'visit'
    place TEXT NOT NULL, -- the line or zone; '' for a sighting
    seconds REAL, -- the length of a sighting or visit
    people INTEGER -- the most at once in a sighting
);
CREATE INDEX events_by_time ON events (camera, time);
CREATE INDEX sightings_by_time ON events (camera, time) WHERE kind = 'sighting';

-- The events in each quarter of an hour, from which any time zone's hours and days add up.
CREATE TABLE totals (
    camera TEXT NOT NULL,
    start INTEGER NOT NULL,
    place TEXT NOT NULL,
    kind TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (camera, start, place, kind)
) WITHOUT ROWID;

CREATE TRIGGER count_event AFTER INSERT ON events BEGIN
    INSERT INTO totals VALUES (new.camera, new.time - new.time % 900000, new.place, new.kind, 1)
    ON CONFLICT (camera, start, place, kind) DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER uncount_event AFTER DELETE ON events BEGIN
    UPDATE totals SET count = count - 1
    WHERE (camera, start, place, kind) = (old.camera, old.time - old.time % 900000, old.place, old.kind);
END;

-- When a line or zone was really watched; with '' as the place, the camera itself.
CREATE TABLE watched (
    camera TEXT NOT NULL,
    place TEXT NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    PRIMARY KEY (camera, place, start)
) WITHOUT ROWID;

-- The seconds that people stood in each of 96 rows of 128 cells: little-endian 32-bit floats, compressed with zlib.
CREATE TABLE heat (
    camera TEXT NOT NULL,
    day TEXT NOT NULL, -- the local date, as 2026-03-29
    seconds BLOB NOT NULL,
    PRIMARY KEY (camera, day)
);
