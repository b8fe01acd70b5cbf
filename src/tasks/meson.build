sources += files(
  'address_space.c',
  'file_table.c',
  'timeline.c',
)
