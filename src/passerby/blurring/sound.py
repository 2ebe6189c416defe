"""A video's sound tracks, carried into its copy at their own times and without their tags."""

import math
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from passerby.errors import blaming
from passerby.progress import note
from passerby.sources.decoder import Decoder
from passerby.sources.packet_clock import PacketClock
from passerby.sources.video import longest_step

# What each container takes as it is. Other sound becomes AAC: few players would play it or, as with Vorbis, its
# headers may hold tags.
COMMON = frozenset({"aac", "mp3", "ac3", "eac3", "alac"})
PCM = frozenset({"pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_f32le"})
COPIED = {"mp4": COMMON | {"opus", "flac"}, "mov": COMMON | PCM, "matroska": COMMON | PCM | {"opus", "flac"}}
AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
AAC_BITS_A_SAMPLE = 2
AAC_SETTINGS = {"aac_coder": "fast"}  # in FFmpeg 9.1 the other coders can hang on a loud tone after silence
MOST_JITTER = 0.5  # seconds; a clock that steps further back has started again


class Sound:
    """Adds a stream to the copy for each sound track.

    origin: the second, on the original's clock, at which the copy starts.
    """

    def __init__(self, original: InputContainer, copy: OutputContainer, origin: float) -> None:
        self._copy, self._reached = copy, -math.inf
        video = Decoder(original, live=False)
        self._video, self._clock = video.stream, PacketClock(original, video, None)
        longest_pause = longest_step(original, video.period)
        self._tracks: dict[int, _Track] = {}
        for stream in original.streams.audio:
            if stream.codec_context and stream.codec_context.sample_rate:
                self._tracks[stream.index] = _Track(stream, copy, origin, longest_pause)
            else:
                note(f"{original.name}: a sound track is left out, since FFmpeg cannot read it")
        self._packets = original.demux() if self._tracks else iter(())

    def write_until(self, time: float) -> None:
        while self._reached < time and (packet := next(self._packets, None)) is not None:
            if packet.size and packet.stream is self._video:
                self._clock.times_of(packet)
            elif packet.size and (track := self._tracks.get(packet.stream_index)):
                track.retime(packet, self._clock.shift)
                self._copy.mux(track.carried(packet))
                self._reached = track.end

    def finish(self) -> None:
        self.write_until(math.inf)
        for track in self._tracks.values():
            self._copy.mux(track.rest())


class _Track:
    """end: the second of the copy that it has reached."""

    def __init__(self, source: av.AudioStream, copy: OutputContainer, origin: float, longest_pause: float) -> None:
        self.source, self.end = source, 0.0
        self._origin, self._longest_pause, self._last_tick = origin, longest_pause, -math.inf
        self._shift, self._shared_shift, self._has_leapt = 0.0, 0.0, False
        codec, name = source.codec_context, source.codec_context.codec.canonical_name
        self._is_copied = name in COPIED[copy.format.name]
        if self._is_copied:
            self._stream = copy.add_stream_from_template(source, opaque=True)
        else:
            rate = next((rate for rate in AAC_RATES if rate >= codec.sample_rate), AAC_RATES[-1])
            channels = codec.layout.nb_channels
            self._stream = copy.add_stream(
                "aac", rate, AAC_SETTINGS, layout=f"{channels}c" if channels <= 6 else "stereo"
            )
            self._stream.codec_context.bit_rate = AAC_BITS_A_SAMPLE * rate * self._stream.codec_context.channels
        if source.language:
            self._stream.metadata["language"] = source.language

    def carried(self, packet: "av.Packet[Any]") -> "list[av.Packet[Any]]":
        if self._is_copied:
            packet.stream = self._stream
            return [packet]
        try:
            frames = self.source.decode(packet)
        except av.InvalidDataError:  # a player skips it too
            return []
        with blaming(f"{self.source.container.name}: its sound", ValueError):  # it may change its format part-way
            return [encoded for frame in frames for encoded in self._stream.encode(frame)]

    def rest(self) -> "list[av.Packet[Any]]":
        if self._is_copied:
            return []
        return [encoded for frame in (*self.source.decode(None), None) for encoded in self._stream.encode(frame)]

    def retime(self, packet: "av.Packet[Any]", video_shift: float) -> None:
        """Where the clock restarts or leaps, the sound goes straight on until the video's clock has done so too.

        video_shift: the seconds that have been added to mend that one.
        """
        tick = float(packet.time_base)
        stamp = self.end - self._shift if packet.pts is None else packet.pts * tick - self._origin
        if self._last_tick > -math.inf and not -MOST_JITTER < stamp + self._shift - self.end < self._longest_pause:
            self._shift, self._has_leapt = self.end - stamp, True
        if self._has_leapt and abs(video_shift - self._shared_shift) > MOST_JITTER:
            self._shift, self._shared_shift, self._has_leapt = video_shift, video_shift, False
        packet.pts = packet.dts = self._last_tick = int(max(round((stamp + self._shift) / tick), self._last_tick + 1))
        self.end = stamp + self._shift + (packet.duration or 0) * tick
