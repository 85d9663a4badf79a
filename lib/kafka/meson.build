kafka_sources = files(
  'property.c',
)
