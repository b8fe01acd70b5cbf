sources += files(
  'arm64.c',
  'decoder.c',
  'x86.c',
  'x86_mnemonic.c',
  'x86_operands.c',
  'x86_unknown.c',
)
