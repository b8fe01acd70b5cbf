sources += files(
  'json.c',
  'listing.c',
  'lock_table.c',
  'report_table.c',
  'script.c',
  'script_detail.c',
)
