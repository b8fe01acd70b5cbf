sources += files(
  'alloc.c',
  'arena.c',
  'buffer.c',
  'build_id.c',
  'error.c',
  'file.c',
  'id_table.c',
  'notices.c',
  'parallel.c',
  'parse.c',
  'sort.c',
  'string_pool.c',
)
