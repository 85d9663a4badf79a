core_sources = files(
  'base91.c',
  'checkpoint.c',
  'error.c',
  'rice.c',
)
