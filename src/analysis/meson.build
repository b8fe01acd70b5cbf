sources += files(
  'report.c',
  'report_order.c',
  'report_plan.c',
  'sort_key.c',
  'source_names.c',
  'annotation.c',
  'annotation_gaps.c',
  'hot_functions.c',
  'source_file.c',
)
