sources += files(
  'feed.c',
  'filter.c',
  'ingest.c',
  'merge.c',
  'profile.c',
  'time_filter.c',
)
