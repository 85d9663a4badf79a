# For each program that starts librdkafka's threads.
tsan_dep = declare_dependency()
if get_option('b_sanitize').contains('thread')
  tsan_dep = declare_dependency(
    link_whole: static_library('tsan-support', 'tsan.c'),
    link_args: '-rdynamic',
  )
endif

suite_dep = declare_dependency(
  link_with: static_library('suite', 'main.c', dependencies: check),
  include_directories: include_directories('.'),
  dependencies: [check, internal_dep, tsan_dep],
)
