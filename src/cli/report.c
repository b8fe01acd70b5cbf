// singe report
#include "cli/session.h"
#include "export/report_table.h"
#include "perfdata/window.h"
#include "text/report_table.h"

enum percentage {
    PERCENTAGE_ABSOLUTE,
    PERCENTAGE_RELATIVE
};

struct options {
    struct session_options session;
    struct report_options report;
    double percent_limit;
    enum percentage percentage;
    const char *separator;
    bool header;
    bool header_only;
    bool show_info;
    bool stats;
    bool skip_empty;
    bool children;
    unsigned call_graph;
    bool branch_stack;
};

#define FIELD(name) offsetof(struct options, name)

static struct error *group_all(void *grouping, UNUSED const char *value, UNUSED struct arena *arena)
{
    *(enum grouping *)grouping = GROUP_ALL;
    return NULL;
}

static struct error *group_none(void *grouping, UNUSED const char *value,
                                UNUSED struct arena *arena)
{
    *(enum grouping *)grouping = GROUP_NONE;
    return NULL;
}

static const struct option_spec row_specs[] = {
    {"sort", 's', OPTION_STRING, FIELD(report.sort), "KEYS",
     .help = "What makes a row: comm, pid (a thread), tgid, cpu, dso, symbol, srcline, srcfile "
             "(default: comm,dso,symbol)"},
    {"hierarchy", 'H', OPTION_FLAG, FIELD(report.hierarchy),
     .help = "Nest the rows, a level for each key"},
    {"percent-limit", 0, OPTION_PERCENT, FIELD(percent_limit), "PERCENT",
     .help = "Hide rows below this overhead"},
    {"hide-unresolved", 'U', OPTION_FLAG, FIELD(session.filter.hide_unresolved),
     .help = "Hide samples that have no symbol"},
    {"symbol-filter", 0, OPTION_STRING, FIELD(session.filter.symbol_part), "TEXT",
     .help = "Only functions with this in their name"},
    {"children", 0, OPTION_FLAG, FIELD(children)},
    {"call-graph", 'g', OPTION_CHOICE, FIELD(call_graph), "STYLE", .help = "How to show stacks",
     .choices = (const char *const[]){"none", NULL}},
    {"branch-stack", 'b', OPTION_FLAG, FIELD(branch_stack)},
    {0},
};

static const struct option_spec column_specs[] = {
    {"fields", 'F', OPTION_STRING, FIELD(report.fields), "FIELDS",
     .help = "The columns: overhead, overhead_sys, overhead_us, sample, period and any sort key; "
             "a leading + adds to the default"},
    {"show-nr-samples", 'n', OPTION_FLAG, FIELD(report.show_samples),
     .help = "Add the number of samples"},
    {"show-total-period", 0, OPTION_FLAG, FIELD(report.show_period),
     .help = "Add the sum of the periods"},
    {"show-cpu-utilization", 0, OPTION_FLAG, FIELD(report.show_modes),
     .help = "Add the kernel's and user space's shares"},
    {"group", 0, OPTION_CUSTOM, FIELD(report.grouping), .parse = group_all,
     .help = "Show events side by side, even if they were not recorded as a group"},
    {"no-group", 0, OPTION_CUSTOM, FIELD(report.grouping), .parse = group_none,
     .help = "Give each event a table of its own"},
    {"group-sort-idx", 0, OPTION_NUMBER, FIELD(report.leading_event), "N", .max = UINT32_MAX,
     .help = "Order the rows by this event of a group, counted from 0"},
    {"percentage", 0, OPTION_CHOICE, FIELD(percentage), "BASE",
     .help = "Of all samples, or of those that pass the filters",
     .choices = (const char *const[]){"absolute", "relative", NULL}},
    {"field-separator", 't', OPTION_STRING, FIELD(separator), "TEXT",
     .help = "Part the cells with this, and do not pad them"},
    {"full-source-path", 0, OPTION_FLAG, FIELD(report.full_source_paths),
     .help = "Name source files by their paths"},
    {"verbose", 'v', OPTION_FLAG, FIELD(report.verbose),
     .help = "Name binaries by their paths, and show symbols' addresses"},
    {0},
};

static struct error *check_options(const struct options *options)
{
    if (options->children)
        return error_create("--children is not supported");
    if (options->branch_stack)
        return error_create("--branch-stack is not supported; samples count where they fell");
    if (options->separator && (!*options->separator || strchr(options->separator, '.')))
        return error_create("--field-separator: a dot stands in for the separator inside a cell, "
                            "so the separator must be something else");
    bool describes =
        options->header || options->header_only || options->show_info || options->stats;
    if (describes && options->session.format != FORMAT_TEXT)
        return error_create("--header, --header-only, --show-info and --stats are only for text");
    return NULL;
}

static struct error *add_tables(struct buffer *text, struct session *session,
                                const struct options *options, const struct report_plan *plan)
{
    TRY(session_load(session, report_plan_request(plan)));
    AUTO(report_deinit) struct report report;
    report_build(&report, &session->profile, plan, &options->report);

    struct table_options table_options = {options->percent_limit,
                                          options->percentage == PERCENTAGE_RELATIVE};
    AUTO(report_view_deinit) struct report_view view;
    report_view_init(&view, &report, &session->filter, &table_options);

    struct table_style style = {options->separator, options->session.input.quiet,
                                console_wants_colour(options->session.colour)};
    if (options->session.format == FORMAT_JSON)
        json_add_report(text, &view);
    else
        text_add_report(text, &view, &style);
    return NULL;
}

static struct error *run(const void *values, struct invocation *invocation)
{
    struct options options = *(const struct options *)values;
    if (invocation->operand_count)
        options.session.filter.symbol_part = invocation->operands[0];
    TRY(usage_error(invocation, check_options(&options)));
    AUTO(report_plan_deinit) struct report_plan plan = {0};
    TRY(usage_error(invocation, report_plan_make(&plan, &options.report)));

    AUTO(session_close) struct session session = {0};
    TRY(session_open(&session, &options.session, invocation));

    AUTO_BUFFER struct buffer text = {0};
    TRY(add_tables(&text, &session, &options, &plan));
    input_finish(session.recording, invocation);
    return console_write(&text);
}

const struct command report_command = {
    .name = "report",
    .summary = "Show where the samples fell",
    .operands = "[PART OF A FUNCTION'S NAME]",
    .max_operands = 1,
    .groups = (const struct option_group[]){{"Rows", row_specs},
                                            {"Columns", column_specs},
                                            SESSION_OPTION_GROUPS(FIELD(session)),
                                            {0}},
    .defaults = &(const struct options){.session = SESSION_DEFAULTS, .skip_empty = true},
    .options_size = sizeof(struct options),
    .examples = "singe report\n"
                "singe report -s srcline --percent-limit 1\n"
                "singe report -H -s dso,sym -c python3\n"
                "singe record -o - ./program | singe report --format json\n",
    .run = run,
};
