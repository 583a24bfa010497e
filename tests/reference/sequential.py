"""The sequential method in numpy: pass, fail or undecided, safe to ask after every batch.

Frames are (height, width, channels). A cell is one square of a pyramid (8, 16, ... whole image).
"""

import numpy as np
from scipy import sparse

ALPHA, WHOLE_SHARE = 0.01, 0.4  # false-alarm budget; the share the whole-image cell gets
PATTERN_SHARE, ROOTS_SHARE = 0.25, 0.5  # of the budget, for patterns.py and the regression method's roots
PASS_Z, ROOTS_PASS_Z, WHOLE_PASS_Z = 2.8, 2.65, 2.9  # at each look
FLOOR = 1e-4  # relative difference that never counts
MIN_BATCHES = 4
MAX_WIDENING = 20  # no cell's tolerance exceeds this many whole-image tolerances


def div(a, b):
    return np.where(b > 0, a, 0.0) / np.where(b > 0, b, 1.0)


def middle(x):
    """Per channel, the median of the positive entries."""
    return np.array([np.median(c[c > 0]) if c.any() else 1.0 for c in x.T])


class Grid:
    def __init__(self, h, w):
        self.h, self.w = h, w
        fy, fx = -(-h // 8), -(-w // 8)
        up, near, level, s = [], [], [], 1
        while not level or len(level[-1]) > 1:
            ny, nx = -(-fy // s), -(-fx // s)

            def group(n, s=s):
                return sparse.csr_matrix((np.ones(n), (np.arange(n) // s, np.arange(n))))

            def band(n):
                return sparse.csr_matrix(abs(np.arange(n)[:, None] - np.arange(n)) <= 1, dtype=float)

            up.append(sparse.kron(group(fy), group(fx), "csr"))
            near.append(sparse.kron(band(ny), band(nx), "csr"))
            level.append(np.full(ny * nx, len(level)))
            s *= 2
        self.up = sparse.vstack(up, "csr")  # cell <- its 8x8 blocks
        self.near = sparse.block_diag(near, "csr")  # cell <- the 3x3 cells around it
        self.level, self.fine = np.concatenate(level), fy * fx
        self.peers = np.bincount(self.level)[self.level][:, None]
        self.n = self.sum(np.ones((h, w, 1)))
        self.share = np.where(
            self.peers == 1, WHOLE_SHARE, (1 - WHOLE_SHARE) / max(1, len(level) - 1) / self.peers
        )

    def sum(self, x):
        if self.h % 8 or self.w % 8:
            x = np.pad(x, ((0, -self.h % 8), (0, -self.w % 8), (0, 0)))
        c = x.shape[2]
        rows = x.reshape(x.shape[0] // 8, 8, -1).sum(1, dtype=float)
        return self.up @ rows.reshape(-1, 8, c).sum(1)


class Side:
    """Weighted moments of one renderer's batches; w is the batch's samples per pixel."""

    def __init__(self, grid):
        self.g, self.k, self.W, self.H, self.wmin = grid, 0, 0.0, 0.0, np.inf
        self.pm = self.p2 = self.m = self.m2 = self.m3 = 0.0

    def add(self, frame, w=1.0):
        b = Side(self.g)
        b.pm, b.m = np.asarray(frame, float), self.g.sum(frame) / self.g.n
        if not (np.isfinite(b.m[-1]).all() and 0 < w < np.inf):
            raise ValueError("NaN or Inf in the frame, or a bad weight")
        b.k, b.W, b.H, b.wmin = 1, w, 1 / w, w
        return self.merge(b)

    def merge(a, b):
        if not b.k:
            return a
        W = a.W + b.W
        f, q, d, p = b.W / W, a.W * b.W / W, b.m - a.m, b.pm - a.pm
        a.m3 = a.m3 + b.m3 + d * d * d * q * (a.W - b.W) / W + 3 * d * (a.W * b.m2 - b.W * a.m2) / W
        a.m2, a.m = a.m2 + b.m2 + d * d * q, a.m + d * f
        a.p2, a.pm = a.p2 + b.p2 + p * p * q, a.pm + p * f
        a.k, a.W, a.H, a.wmin = a.k + b.k, W, a.H + b.H, min(a.wmin, b.wmin)
        return a

    @classmethod
    def from_sums(cls, grid, s, s2, n):
        """Per-pixel sums of n samples. Holds no batch moments: use estimate(independent=True)."""
        a = cls(grid).add(s / n, n)
        if not np.isfinite(s2).all():
            raise ValueError("NaN or Inf in the sums of squares")
        a.k, a.wmin, a.p2, a.m2 = n, 1.0, np.maximum(0, s2 - s * a.pm), None
        return a

    def estimate(self, independent=False, max_sample=0.0):
        """Per cell: mean, its variance v, dof, the independent-pixel variance, third cumulant u."""
        g, k, W = self.g, self.k, self.W
        if k < (2 if independent else MIN_BATCHES):
            return None
        pv = self.p2 / ((k - 1) * W)
        vi = g.sum(pv) / g.n**2
        peak = np.maximum(max_sample, div(g.sum(self.pm**2), g.sum(abs(self.pm))))
        # step: what one sample can move
        e = {"m": self.m, "vi": vi, "step": peak / (W * g.n), "t": W / self.wmin}
        if independent:  # skew as if each pixel were gamma distributed
            pixels = np.maximum(1, div((vi * g.n**2) ** 2, g.sum(pv * pv)))
            u = g.sum(div(2 * pv * pv, self.pm)) / g.n**3
            return dict(e, v=vi, nu=(k - 1) * pixels, u=u)
        v = self.m2 / ((k - 1) * W)
        H = k * k / W if 8 * k * k < W * self.H else self.H  # very light batches meet no rare event
        u = self.m3 / (H - (3 * k - 2) / W) / W**2
        return dict(e, v=v, nu=k - 1.0, u=u)


def roots_estimate(roots, values):
    """Of a side's fourth roots. Both are Sides: one was given fourth_root() of the other's frames."""
    g, e = roots.g, roots.estimate()
    lit = div(g.sum(values.pm**2), g.sum(abs(values.pm))) ** 0.25
    return dict(e, vi=e["v"], step=(lit / roots.W + abs(lit - abs(e["m"])) / roots.k) / g.n)


def fourth_root(frame):
    return np.sign(frame) * abs(frame) ** 0.25


def constant(grid, value, channels):
    """The reference of a furnace test."""
    z = np.zeros((len(grid.n), channels))
    return {"m": z + value, "v": z, "nu": np.inf, "vi": z, "u": z, "step": z, "t": 0}


def jump(g, e, bright):
    """Size of one rare event in each cell's mean (third over second cumulant): upward, downward."""
    F = slice(g.fine)
    U, V, b = (e["u"] * g.n**3)[F], (e["v"] * g.n**2)[F], bright[F]
    local = div(g.near @ (g.up @ U), g.near @ (g.up @ V))
    image = div((U / b**3).sum(0), (V / b**2).sum(0)) * bright
    spread = np.maximum(1, div(e["v"] * g.n**2, g.up @ V)) / g.n
    return (
        np.maximum(e["step"], np.maximum(local, image) * spread),
        np.maximum(e["step"], -np.minimum(local, image) * spread),
    )


def half_width(z2, spread2, jump):
    return z2 * jump / 2 + np.sqrt((z2 * jump / 2) ** 2 + spread2)


def cells(g, ref, test, tol, alpha, convexity=0.0, pass_z=PASS_Z):
    """Per cell and channel. alpha is the budget of one channel."""
    d, whole = test["m"] - ref["m"], g.peers == 1
    size = np.maximum(abs(ref["m"]), abs(test["m"]))
    typical = middle(size[: g.fine])
    bright = np.maximum(1, np.minimum(abs(ref["m"]), abs(test["m"])) / typical)
    least = np.minimum(ref["nu"], test["nu"])

    def welch(a, b):
        return np.maximum(least, div((a + b) ** 2, a * a / ref["nu"] + b * b / test["nu"]))

    def student(z2):  # the same tail for Student's t
        return nu * np.expm1(z2 / (nu - 0.5))

    nu = np.minimum(welch(ref["v"], test["v"]), welch(ref["vi"], test["vi"]))

    # For a fail: a normal-mixture boundary, with the jumps of the neighbours and the whole picture.
    (ru, rd), (tu, td) = jump(g, ref, bright), jump(g, test, bright)
    v = np.maximum(ref["v"], np.maximum(ru, rd) ** 2) + np.maximum(test["v"], np.maximum(tu, td) ** 2)
    t = 2 * max(ref["t"], test["t"])
    z2 = (1 + 1 / t) * (np.log1p(t) - 2 * np.log(alpha * g.share))
    lowers, raises = np.maximum(ru, td), np.maximum(tu, rd)
    down, up = (
        half_width(z2, student(z2) * v, own + whole * np.maximum(own - other, 0)) + FLOOR * size
        for own, other in ((lowers, raises), (raises, lowers))
    )

    # For a pass: one look's bounds, with the cell's own skew.
    v = np.maximum(ref["v"], ref["step"] ** 2) + np.maximum(test["v"], test["step"] ** 2)
    z2 = np.where(whole, WHOLE_PASS_Z, pass_z) ** 2
    skew, step = div(test["u"] - ref["u"], v), np.maximum(ref["step"], test["step"])
    lo, hi = (half_width(z2, student(z2) * v, np.maximum(step, J) * 2 / 3) for J in (-skew, skew))

    scale = np.where(whole & (ref["m"] != 0), abs(ref["m"]), np.maximum(size, typical))
    widened = tol * np.minimum(np.sqrt(g.n[-1] / g.n), MAX_WIDENING)
    return {
        "d": div(d, size),
        "different": (d > down) | (-d > up),
        "visible": np.maximum(down, up) / scale,
        "excess": np.maximum(lo - d, hi + d) / (widened * (1 + convexity * widened * ~whole) * scale),
    }


def summarise(g, c):
    levels = [g.level == level for level in range(g.level[-1] + 1)]
    return {
        "verdict": "fail" if c["different"].any() else "pass" if c["excess"].max() <= 1 else "undecided",
        "differ": [c["different"][level].any(1).sum() for level in levels],
        "excess": [c["excess"][level].max() for level in levels],
        "visible": [np.median(c["visible"][level]) for level in levels],
    }


def compare(g, ref, test, tol=0.01, share=1 - PATTERN_SHARE):
    """What the cells say. ref and test come from Side.estimate() or constant(). A furnace uses tol=0.001."""
    if ref is None or test is None:
        return {"verdict": "undecided"}
    return summarise(g, cells(g, ref, test, tol, ALPHA * share / test["m"].shape[1]))


def compare_roots(g, ref, test, tol=0.01):
    """The same of two roots_estimate()s."""
    return summarise(
        g, cells(g, ref, test, tol / 4, ALPHA * ROOTS_SHARE / test["m"].shape[1], 1.5, ROOTS_PASS_Z)
    )
