sources += files(
  'listing.c',
  'report_table.c',
)
