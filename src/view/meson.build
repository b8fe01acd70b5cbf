sources += files(
  'report_table.c',
)
