configure_file(
  output: 'folders.h',
  configuration: {'INSTALLED_PLUGINS': '"@0@"'.format(get_option('prefix') / plugin_folder)},
)

sources += files(
  'address.c',
  'callbacks.c',
  'catalog.c',
  'library.c',
  'plugin.c',
  'sample.c',
)
