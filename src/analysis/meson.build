sources += files(
  'report.c',
  'report_order.c',
  'report_plan.c',
  'sort_key.c',
  'source_names.c',
)
