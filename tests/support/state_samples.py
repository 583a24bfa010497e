"""The pushes that the committed files in tests/data/state were made from."""

import numpy as np

REC_709 = [0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329]


def pattern(number, width=17, height=9):
    y, x, channel = np.indices((height, width, 3))
    return ((7 * x + 13 * y + 5 * channel + 11 * number**2 + x * y * number) % 17) / 8


# source, frame, samples, pair index. The last frame repeats the first.
BATCHES = [
    ("left", pattern(0), 4, 0),
    ("right", pattern(1), 4, 1),
    ("left", pattern(2), 8, 2),
    ("right", pattern(3), 2, 32),
    ("left", pattern(4), 4, 33),
    ("third", pattern(0), 16, -1),
]
SAMPLES = np.array([pattern(number, 9, 3) for number in range(12)])  # pushed as three sums of four

LAYERS = {"Combined": 3, "Tiefe ü": 1, "S0": 5}
CHANNEL_NAMES = ["R", "G", "B", "", "400", "450", "500", "550", "λ"]
# frame, with the layers side by side; samples; pair index.
LAYERED_BATCHES = [
    (np.dstack([pattern(3 * index + part) for part in range(3)]), samples, index)
    for index, samples in enumerate((4, 2, 8, 4))
]


def push_layers(client, job, frame, layers=LAYERS, **keys):
    parts = np.split(frame, np.cumsum(list(layers.values()))[:-1], axis=2)
    planes = [part[..., first : first + 3] for part in parts for first in range(0, part.shape[2], 3)]
    listed = [{"name": name, "channels": channels} for name, channels in layers.items()]
    payload = b"".join(plane.astype("<f4").tobytes() for plane in planes)
    return client.request("push", payload, **client.push_keys(job, frame.shape, layers=listed, **keys))
