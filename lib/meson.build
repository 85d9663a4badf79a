subdir('core')
subdir('policy')
subdir('config')
subdir('kafka')
subdir('runtime')

public_include = include_directories('include')
private_include = include_directories('.', 'include')
lib_dependencies = [rdkafka, libconfig, threads]

# Tests link this one to reach what the installed libraries hide.
internal_lib = static_library(
  'ackline-internal',
  core_sources + policy_sources + config_sources + kafka_sources + runtime_sources,
  c_args: '-DACKLINE_VERSION="@0@"'.format(meson.project_version()),
  include_directories: private_include,
  dependencies: lib_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
internal_dep = declare_dependency(
  link_with: internal_lib,
  include_directories: private_include,
  dependencies: lib_dependencies,
)

shared_lib = shared_library(
  'ackline',
  link_whole: internal_lib,
  dependencies: lib_dependencies,
  version: meson.project_version(),
  install: true,
)
ackline_dep = declare_dependency(link_with: shared_lib, include_directories: public_include)

install_headers('include/ackline.h')
