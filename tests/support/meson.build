suite_dep = declare_dependency(
  link_with: static_library('suite', 'main.c', dependencies: check),
  include_directories: include_directories('.'),
  dependencies: [check, internal_dep, sanitizer_dep],
)
