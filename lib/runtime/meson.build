runtime_sources = files(
  'actions.c',
  'answers.c',
  'consumer.c',
  'engine.c',
  'events.c',
  'feed.c',
  'metrics.c',
  'news.c',
  'poll.c',
  'run.c',
  'tray.c',
  'turn.c',
)
