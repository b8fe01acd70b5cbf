sources += files(
  'json.c',
  'listing.c',
  'report_table.c',
  'script.c',
  'script_detail.c',
)
