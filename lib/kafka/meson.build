kafka_sources = files()
