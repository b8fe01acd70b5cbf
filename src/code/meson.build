sources += files(
  'flow_graph.c',
  'function.c',
  'reader.c',
  'jump_table.c',
)
