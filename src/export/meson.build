sources += files(
  'json.c',
  'listing.c',
  'report_table.c',
)
