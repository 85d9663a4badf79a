kafka_sources = files(
  'client.c',
  'conf.c',
  'gate.c',
  'letter_headers.c',
  'message.c',
  'offsets.c',
  'partitions.c',
  'producer.c',
  'property.c',
  'resync.c',
  'trouble.c',
  'wire.c',
)
