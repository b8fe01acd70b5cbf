sources += files(
  'json.c',
)
