sources += files(
  'report_table.c',
  'listing.c',
)
