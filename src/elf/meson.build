sources += files(
  'file.c',
  'identity.c',
)
