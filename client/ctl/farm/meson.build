farm_sources = files(
  'directory.c',
  'farm.c',
  'gather.c',
  'outcome.c',
  'plan.c',
  'shard.c',
  'slurm.c',
  'submission.c',
  'waiting.c',
)
