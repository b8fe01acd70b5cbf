sources += files(
  'feed.c',
  'filter.c',
  'ingest.c',
  'judged.c',
  'merge.c',
  'profile.c',
  'stack_table.c',
  'stack_tally.c',
  'stream.c',
  'stream_run.c',
  'time_filter.c',
  'walker.c',
)
