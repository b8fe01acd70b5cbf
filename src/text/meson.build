sources += files(
  'report_table.c',
  'attr.c',
  'events.c',
  'header.c',
  'stats.c',
  'terminal.c',
  'topology.c',
)
