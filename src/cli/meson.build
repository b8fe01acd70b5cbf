sources += files(
  'annotate.c',
  'buildid_list.c',
  'commands.c',
  'console.c',
  'evlist.c',
  'help.c',
  'input.c',
  'options.c',
  'record.c',
  'record_options.c',
  'report.c',
  'session.c',
)
