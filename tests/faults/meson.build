# Linking the library on its own first keeps --wrap away from the calls of the tests and of check.
wrapped = [
  'calloc',
  'eventfd',
  'malloc',
  'open_memstream',
  'pthread_create',
  'realloc',
  'strdup',
  'strndup',
]
faulty_lib = custom_target(
  'faulty-library',
  input: internal_lib,
  output: 'faulty-library.o',
  command: [
    cc.cmd_array(),
    ['-r', '-nostdlib', '-o', '@OUTPUT@'],
    '-Wl,--wrap=' + ',--wrap='.join(wrapped),
    ['-Wl,--whole-archive', '@INPUT@'],
  ],
)

faults = executable(
  'faults-life',
  ['faults.c', 'test_faults.c', faulty_lib],
  include_directories: private_include,
  dependencies: scene_dep,
)
test('faults-life', faults, suite: 'faults', timeout: 600, priority: 2)
