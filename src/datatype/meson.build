sources += files(
  'access.c',
  'bindings.c',
  'field.c',
  'finding.c',
  'inference.c',
  'machine.c',
  'recipe.c',
  'skid.c',
  'value.c',
)
