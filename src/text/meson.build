sources += files(
  'attr.c',
  'call_graph.c',
  'events.c',
  'header.c',
  'listing.c',
  'report_table.c',
  'script.c',
  'script_detail.c',
  'script_sideband.c',
  'stats.c',
  'terminal.c',
  'topology.c',
)
