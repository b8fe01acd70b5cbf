sources += files(
  'report_table.c',
  'attr.c',
  'events.c',
  'header.c',
  'stats.c',
  'listing.c',
  'terminal.c',
  'topology.c',
)
