xxhash = dependency('libxxhash')
vectorise = ['-O3', '-fno-trapping-math']

# One source gives every kernel, so that they cannot disagree.
kernel_flags = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  kernel_flags += {'avx2': ['-mavx2'], 'avx512': ['-mavx512f', '-mprefer-vector-width=512']}
endif
kernel_libs = []
foreach name, flags : kernel_flags
  kernel_libs += static_library('kernels_' + name, 'kernels_body.c',
    c_args: [vectorise, flags, '-DKERNELS=' + name], dependencies: base)
endforeach

stats_lib = static_library('stats',
  'accumulator.c',
  'block.c',
  'block_warnings.c',
  'bounds.c',
  'cause_clamp.c',
  'cause_colour.c',
  'cause_evidence.c',
  'cause_filter.c',
  'cause_flip.c',
  'cause_gain.c',
  'causes.c',
  'choice.c',
  'cut_cells.c',
  'diagnosis.c',
  'difference_map.c',
  'efficiency.c',
  'effort.c',
  'estimate.c',
  'estimate_pictures.c',
  'folds.c',
  'forecast.c',
  'frozen.c',
  'given.c',
  'grid.c',
  'increments.c',
  'ingest.c',
  'inputs.c',
  'kernels.c',
  'layer_summary.c',
  'layer_verdicts.c',
  'ledger.c',
  'median.c',
  'merge.c',
  'moments.c',
  'noise_change.c',
  'noise_level.c',
  'pairs.c',
  'pass.c',
  'pattern_pixels.c',
  'pattern_place.c',
  'pattern_scores.c',
  'pattern_window.c',
  'patterns.c',
  'plane.c',
  'query.c',
  'regions.c',
  'regression.c',
  'result.c',
  'running.c',
  'sameness.c',
  'selection.c',
  'sequential.c',
  'sequential_verdict.c',
  'sides.c',
  'spread.c',
  'survey.c',
  c_args: vectorise, link_with: kernel_libs, dependencies: [base, xxhash])
stats = declare_dependency(link_with: stats_lib, dependencies: [base, xxhash])
