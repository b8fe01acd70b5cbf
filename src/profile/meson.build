sources += files(
  'feed.c',
  'filter.c',
  'ingest.c',
  'merge.c',
  'profile.c',
  'stack_table.c',
  'stack_tally.c',
  'time_filter.c',
  'walker.c',
)
