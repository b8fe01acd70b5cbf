sources += files(
  'report_table.c',
  'terminal.c',
)
