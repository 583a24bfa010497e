# The kernels are plain loops, and rely on the compiler's vectoriser.
golden_lib = static_library('golden',
  'delta_e.c',
  'flip.c',
  'flip_exposures.c',
  'flip_filters.c',
  'flip_tile.c',
  'judged.c',
  'metrics.c',
  'ssim.c',
  'tiers.c',
  'tile.c',
  'verdict.c',
  c_args: '-fno-trapping-math',
  override_options: get_option('optimization') == '2' ? ['optimization=3'] : [],
  dependencies: base,
)
golden = declare_dependency(link_with: golden_lib, dependencies: base)
