sources += files(
  'place.c',
)
