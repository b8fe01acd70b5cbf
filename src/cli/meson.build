sources += files(
  'buildid_list.c',
  'annotate.c',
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
