"""Samplers with their pdfs, as (sample, pdf, domain) and perhaps options."""

import numpy as np

import support.binding  # noqa: F401 - it finds the package

# isort: split
from parity.distribution import check_distribution

PI, INF = np.pi, np.inf


def unit(vectors):
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]


def direction(cosine, turn):
    sine = np.sqrt(np.maximum(1 - cosine**2, 0))
    return np.stack([sine * np.cos(2 * PI * turn), sine * np.sin(2 * PI * turn), cosine], -1)


def ggx(kind, roughness, incidence=45, sampled=1.0, dtype=np.float64):
    """kind: normals, visible, reflected or visible-reflected. `sampled` scales the sampler's roughness."""
    wi = np.array([np.sin(np.radians(incidence)), 0, np.cos(np.radians(incidence))], dtype)
    a, a2 = roughness * sampled, roughness**2
    visible, reflected = "visible" in kind, "reflected" in kind

    def sample(u):
        u = u.astype(dtype)
        if visible:  # by spherical caps: Dupuy and Benyoub (2023)
            stretch = np.array([a, a, 1], dtype)
            view = unit(wi[None] * stretch)[0]
            h = unit((direction((1 - u[:, 0]) * (1 + view[2]) - view[2], u[:, 1]) + view) * stretch)
        else:
            h = direction(np.sqrt((1 - u[:, 0]) / (1 - u[:, 0] + a * a * u[:, 0])), u[:, 1])
        return 2 * (h @ wi)[:, None] * h - wi if reflected else h

    def pdf(w):
        h = unit(w.astype(dtype) + wi) if reflected else w.astype(dtype)
        d, facing = a2 / (PI * (h[:, 2] ** 2 * (a2 - 1) + 1) ** 2), h @ wi
        masking_over_cosine = 2 / (wi[2] + np.sqrt(a2 + (1 - a2) * wi[2] ** 2))
        of_normal = d * masking_over_cosine * np.maximum(facing, 0) if visible else d * h[:, 2]
        return of_normal / (4 * facing) if reflected else of_normal

    return sample, pdf, "hemisphere"


def cosine_lobe(u):
    return direction(np.sqrt(u[:, 0]), u[:, 1])


def uniform_sphere(u):
    return direction(1 - 2 * u[:, 0], u[:, 1])


def disk(u):
    return np.sqrt(u[:, :1]) * np.stack([np.cos(2 * PI * u[:, 1]), np.sin(2 * PI * u[:, 1])], -1)


def disk_pdf(p):
    return ((p**2).sum(1) <= 1) / PI


def normal_pair(u):
    return np.sqrt(-2 * np.log(u[:, :1])) * disk(np.stack([np.ones(len(u)), u[:, 1]], -1))


def cone(cosine, tilt, dtype=np.float64):
    c, s = np.cos(tilt), np.sin(tilt)
    frame = np.array([[c, 0, -s], [0, 1, 0], [s, 0, c]], dtype)
    return (
        lambda u: direction(1 - u[:, 0].astype(dtype) * (1 - cosine), u[:, 1].astype(dtype)) @ frame,
        lambda w: (w @ frame[2] >= cosine) / (2 * PI * (1 - cosine)),
        "sphere",
    )


def triangle(*corners):
    origin, sides = np.array(corners[0]), np.subtract(corners[1:], corners[0])

    def pdf(p):
        b = (p - origin) @ np.linalg.inv(sides)
        return ((b >= 0).all(1) & (b.sum(1) <= 1)) * 2 / abs(np.linalg.det(sides))

    return lambda u: origin + np.where(u.sum(1, keepdims=True) > 1, 1 - u, u) @ sides, pdf, "plane"


def texture(texels):
    """As an environment map is sampled, on the unit square."""
    side, cdf = len(texels), np.cumsum(texels) / texels.sum()
    density = texels / texels.mean()
    return (
        lambda u: (np.stack(np.divmod(np.searchsorted(cdf, u[:, 2]), side), -1) + u[:, :2]) / side,
        lambda p: density[tuple(np.minimum(p * side, side - 1).astype(int).T)],
        ((0, 1), (0, 1)),
        {"dimensions": 3},
    )


def henyey_greenstein(g):
    return (
        lambda u: direction((1 + g * g - ((1 - g * g) / (1 - g + 2 * g * u[:, 0])) ** 2) / (2 * g), u[:, 1]),
        lambda w: (1 - g * g) / (4 * PI * (1 + g * g - 2 * g * w[:, 2]) ** 1.5),
        "sphere",
    )


def mixture(first, second, share):
    return (
        lambda u: np.where(u[:, 2:] < share, first[0](u[:, :2]), second[0](u[:, :2])),
        lambda w: share * first[1](w) + (1 - share) * second[1](w),
        second[2],
        {"dimensions": 3},
    )


_noise = np.random.default_rng(0).random((512, 512))
COSINE = cosine_lobe, lambda w: w[:, 2] / PI, "hemisphere"
SPHERE = uniform_sphere, lambda w: 1 / (4 * PI), "sphere"
CORRECT = {
    "linear": (np.sqrt, lambda x: 2 * x, "interval"),
    "pole at 0": (lambda u: u**10, lambda x: 0.1 * x**-0.9, (0, 1)),
    "pole at 1": (lambda u: 1 - u**5, lambda x: 0.2 * (1 - x) ** -0.8, (0, 1)),
    "poles in float32": (
        lambda u: np.cos(PI * u.astype("f4")),
        lambda x: 1 / (PI * np.sqrt(1 - x * x)),
        (-1, 1),
    ),
    "far off in float32": (lambda u: 1000 + u.astype("f4"), lambda x: 1, (1000, 1001)),
    "exponential": (lambda u: -1e-6 * np.log(1 - u.astype("f4")), lambda x: 1e6 * np.exp(-1e6 * x), (0, INF)),
    "Cauchy": (
        lambda u: 1e5 + np.tan(PI * (u - 0.5)),
        lambda x: 1 / (PI * (1 + (x - 1e5) ** 2)),
        (-INF, INF),
    ),
    "logistic": (lambda u: np.log(u / (1 - u)), lambda x: np.exp(x) / (1 + np.exp(x)) ** 2, (-INF, INF)),
    "Pareto": (lambda u: -(u**-4), lambda x: 0.25 * (-x) ** -1.25, (-INF, -1)),
    "weighted": (lambda u: (u, 3 * u * u), lambda x: 3 * x * x, (0, 1)),
    "faintly weighted": (lambda u: (u, 1e-6 * u**8), lambda x: 1e-6 * x**8, (0, 1)),
    "disk": (disk, disk_pdf, "plane"),
    "disk in float32": (lambda u: disk(u.astype("f4")), disk_pdf, ((-1, 1), (-1, 1))),
    "disk by rejection": (
        lambda u: (2 * u - 1, disk_pdf(2 * u - 1) > 0),
        lambda p: disk_pdf(p) * PI / 4,
        "plane",
    ),
    "singular rim": (
        lambda u: uniform_sphere(u)[:, :2],
        lambda p: np.where((p**2).sum(1) < 1, 1 / (2 * PI * np.sqrt(1 - (p**2).sum(1))), 0),
        "plane",
    ),
    "singular centre": (
        lambda u: disk(u) * np.sqrt(u[:, :1]),
        lambda p: disk_pdf(p) / (2 * np.hypot(*p.T)),
        "plane",
    ),
    "normal": (normal_pair, lambda p: np.exp(-(p**2).sum(1) / 2) / (2 * PI), "plane"),
    "triangle": triangle((0, 0), (1, 0), (0, 1)),
    "sliver": triangle((0, 0), (5, 3), (5, 3.01)),
    "noisy texture": texture(_noise**4),
    "stars": texture(1 + 3000 * (_noise > 0.9999)),
    "pinholes": texture(1.0 * (_noise > 0.01)),
    "cosine": COSINE,
    "sphere": SPHERE,
    "half lost": (uniform_sphere, SPHERE[1], "hemisphere"),
    "even in theta": (
        lambda u: direction(np.cos(PI * u[:, 0]), u[:, 1]),
        lambda w: 1 / (2 * PI**2 * np.hypot(w[:, 0], w[:, 1])),
        "sphere",
    ),
    "cone": cone(0.8, 2),
    "sun in float32": cone(1 - 1e-5, 1, np.float32),
    "sun and sky": mixture(cone(1 - 1e-7, 1), SPHERE, 0.001),
    "forward scattering": henyey_greenstein(0.99),
    "coated": mixture(ggx("visible-reflected", 0.01, 70), COSINE, 0.05),
    "GGX in float32": ggx("normals", 0.01, dtype=np.float32),
    "GGX reflected in float32": ggx("reflected", 0.01, 30, dtype=np.float32),
    "GGX at 89 degrees": ggx("visible-reflected", 0.01, 89),
}


def check(case, **options):
    return check_distribution(*case[:3], **dict(*case[3:]), **options)
