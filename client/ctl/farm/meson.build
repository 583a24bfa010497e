farm_sources = files(
  'directory.c',
  'farm.c',
  'gather.c',
  'jobs_file.c',
  'outcome.c',
  'plan.c',
  'shard.c',
  'slurm.c',
  'submission.c',
  'waiting.c',
)
