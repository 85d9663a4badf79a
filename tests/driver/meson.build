executable(
  'driver',
  'commands.c',
  'handler.c',
  'held.c',
  'journal.c',
  'main.c',
  'rules.c',
  'words.c',
  dependencies: [ackline_dep, threads, tsan_dep],
)
