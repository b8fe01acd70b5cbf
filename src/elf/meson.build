sources += files(
  'claims.c',
  'compressed.c',
  'debug_link.c',
  'demangle.c',
  'file.c',
  'got.c',
  'identity.c',
  'layout.c',
  'linkage.c',
  'symbol_section.c',
  'symbol_table.c',
  'symbols.c',
)
