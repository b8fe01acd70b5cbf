sources += files(
  'debug_file.c',
  'debug_info.c',
  'line_program.c',
  'line_table.c',
  'lines.c',
  'readers.c',
  'section.c',
  'span_map.c',
  'tree.c',
  'units.c',
)
