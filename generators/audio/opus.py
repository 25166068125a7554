"""Ogg Opus (RFC 7845) from libopus's packets.

The libopus in soundfile's Linux wheel takes three times as long.
"""

import struct
from typing import BinaryIO

import numpy as np
import opuslib_next

from . import ogg
from .sound import OPUS_CLOCK
from .speakers import Samples

PACKETS_A_SECOND = 50
# By the number of channels: how many pairs are coded together, and each channel's place among the streams.
STREAMS = (
    (0, [0]),
    (1, [0, 1]),
    (1, [0, 2, 1]),
    (2, [0, 1, 2, 3]),
    (2, [0, 4, 1, 2, 3]),
    (2, [0, 4, 1, 2, 3, 5]),
    (3, [0, 4, 1, 2, 3, 5, 6]),
    (3, [0, 6, 1, 2, 3, 4, 5, 7]),
)
VENDOR = b"libopus"


class OpusWriter:
    def __init__(self, file: BinaryIO, rate: int, channels: int, bitrate: int) -> None:
        pairs, mapping = STREAMS[channels - 1]
        self.encoder = opuslib_next.MultiStreamEncoder(
            rate, channels, channels - pairs, pairs, mapping, "audio"
        )
        self.encoder.bitrate = bitrate
        self.delay: int = self.encoder.lookahead  # frames of silence that a decoder skips
        self.size = rate // PACKETS_A_SECOND
        self.ticks = OPUS_CLOCK // rate  # in a frame
        self.pending = np.zeros((0, channels), np.float32)
        self.encoded = 0  # frames
        self.pages = ogg.PageWriter(file)

        head = struct.pack("<8sBBHIh", b"OpusHead", 1, channels, self.delay * self.ticks, rate, 0)
        head += bytes([1, channels - pairs, pairs, *mapping] if channels > 2 else [0])
        for header in (head, b"OpusTags" + struct.pack("<I", len(VENDOR)) + VENDOR + bytes(4)):
            self.pages.add(header, 0)
            self.pages.end_page()

    def write(self, block: Samples) -> None:
        samples = np.concatenate([self.pending, block])
        whole = len(samples) - len(samples) % self.size
        for start in range(0, whole, self.size):
            if self.encoded and self.encoded % (self.size * PACKETS_A_SECOND) == 0:
                self.pages.end_page()
            packet = self.encoder.encode_float(samples[start : start + self.size].tobytes(), self.size)
            self.encoded += self.size
            self.pages.add(packet, self.encoded * self.ticks)
        self.pending = samples[whole:]

    def finish(self) -> None:
        """Silence pushes the sound's end out of the encoder, and the last page says where to cut it off."""
        end = self.encoded + len(self.pending) + self.delay
        self.write(np.zeros((self.delay + -end % self.size, self.pending.shape[1]), np.float32))
        self.pages.end_stream(end * self.ticks)
