sources += files(
  'commands.c',
  'console.c',
  'help.c',
  'input.c',
  'options.c',
  'report.c',
  'session.c',
)
