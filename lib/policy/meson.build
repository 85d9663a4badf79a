policy_sources = files(
  'batch.c',
  'builtin.c',
  'count.c',
  'count_time.c',
  'manual.c',
  'manual_immediate.c',
  'record.c',
  'time.c',
)
