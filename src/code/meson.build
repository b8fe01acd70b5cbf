sources += files(
  'function.c',
  'reader.c',
)
