// Each scale is safe for every kind of colour blindness.

const STEPS = 1024;
const SRGB_STEPS = 16384;

/** colourOf gives [r, g, b] for a value from `least` to `most`; `css` is the same as a gradient. */
function scale(least, most, stops) {
  const colours = Array.from({ length: STEPS + 1 }, (_, step) => {
    const place = (step / STEPS) * (stops.length - 1);
    const first = Math.min(Math.floor(place), stops.length - 2);
    return stops[first].map((value, c) => value + (place - first) * (stops[first + 1][c] - value));
  });
  return {
    colourOf: (value) =>
      colours[Math.round(STEPS * Math.max(0, Math.min((value - least) / (most - least), 1)))],
    css: `linear-gradient(to right, ${stops.map((stop) => `rgb(${stop})`)})`,
  };
}

// Darker to brighter, from −1 to 1, with the stops of src/image/map_legend.c.
export const signedScale = scale(-1, 1, [
  [150, 212, 255],
  [90, 170, 245],
  [48, 120, 200],
  [38, 64, 102],
  [34, 35, 41],
  [94, 56, 34],
  [186, 98, 26],
  [240, 148, 44],
  [255, 200, 104],
]);

// Over the logarithm of a share. The range is fixed, so the map darkens as the picture converges.
export const noiseScale = {
  ticks: ["0.1%", "1%", "10%", "100%"],
  ...scale(-3, 0, [
    [10, 8, 28],
    [58, 24, 108],
    [146, 44, 124],
    [226, 90, 92],
    [250, 170, 104],
    [252, 246, 190],
  ]),
};

export const CHANNELS = ["#ff7a7a", "#62d6a0", "#6cb2ff"];

const srgb = Uint8ClampedArray.from({ length: SRGB_STEPS + 1 }, (_, step) => {
  const linear = step / SRGB_STEPS;
  return 255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055);
});

export const srgbByte = (linear) => srgb[Math.round(SRGB_STEPS * Math.max(0, Math.min(linear, 1)))];
