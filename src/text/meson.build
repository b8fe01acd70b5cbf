sources += files(
  'terminal.c',
)
