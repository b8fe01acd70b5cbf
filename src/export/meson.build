sources += files(
  'json.c',
  'report_table.c',
  'listing.c',
)
