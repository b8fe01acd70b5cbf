sources += files(
  'listing.c',
  'report_table.c',
  'script_page.c',
)
