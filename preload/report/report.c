// Puts a report together from the finding and the stack.
#include "report/report.h"

#include "core/message.h"
#include "process/config.h"
#include "process/engine.h"
#include "process/fuzzer.h"
#include "process/output.h"
#include "process/shared_record.h"
#include "process/supervisor.h"
#include "report/evidence.h"
#include "sys/kernel.h"
#include "sys/stack.h"

#define TAIL_MAX 256

LARGE static struct record_finding finding;
LARGE static struct stack stack;
LARGE static char buffer[32 * 1024];
static _Atomic bool is_pending;

void (*report_observer)(const struct record_finding *finding, struct stack *stack);

static struct settings wording(void) {
    struct settings settings = *config;
    if (engine.is_libfuzzer && !config_is_given(SETTING_INDEX_format))
        settings.format = SETTINGS_LIBFUZZER;
    return settings;
}

void report_begin(const struct record_finding *broken, const char *what, const char *call) {
    finding = *broken;
    finding.pid = (uint32_t)kernel_process_id();
    struct text text = TEXT_IN(finding.call);
    text_add(&text, call ? call : "");
    text = TEXT_IN(finding.what);
    text_add(&text, what);
    sample_clear(&stack);
    is_pending = true;
}

// A fuzzer would take a long walk for a hang.
void report_capture_stack(bool interrupted) {
    bool walks_all =
        supervisor_record || (finding.kind == RESOURCE_STACK && !fuzzer_is_running_us());
    stack_capture(&stack, interrupted, walks_all ? STACK_WALK_ALL : STACK_WALK_QUICK);
}

// ClusterFuzz files all of a target's "out-of-memory" as one defect. An "Abort message" overrules
// that type with one that goes by the frames, and isn't taken for a security bug. Nothing overrules
// a timeout.
static bool is_filed_by_frames(const struct settings *settings) {
    return config_is_linked() && settings->format == SETTINGS_LIBFUZZER &&
           finding.kind != RESOURCE_TIME;
}

static void add_stack(struct text *text, const struct settings *settings) {
    if (is_filed_by_frames(settings))
        text_format(text, "Abort message: %s\n", resources[finding.kind].type);
    stack_add_lines(text, &stack);
}

void report_finish(void) {
    if (!atomic_exchange(&is_pending, false))
        return;
    if (supervisor_record)
        evidence_store_trip(&finding, &stack);
    if (supervisor_record && !config->log)
        return;
    // However long the names in the stack are, the summary still fits.
    struct text text = text_in(buffer, sizeof buffer - TAIL_MAX);
    struct settings settings = wording();
    message_add_head(&text, &finding, &shared_record->input, &settings);
    add_stack(&text, &settings);
    if (finding.kind == RESOURCE_STACK && !finding.of_call)
        stack_add_recursion(&text, &stack);
    text.capacity = sizeof buffer;
    text_add(&text, text.truncated ? "\n" : "");
    message_add_tail(&text, &finding, &settings);
    output_report(&text);
    if (report_observer)
        report_observer(&finding, &stack);
}

void report_repeat_verdict(void) {
    struct text text = TEXT_IN(buffer);
    struct settings settings = wording();
    if (!finding.pid || supervisor_record || settings.format != SETTINGS_LIBFUZZER)
        return;
    message_add_error(&text, &finding, &shared_record->input, &settings);
    if (is_filed_by_frames(&settings))
        add_stack(&text, &settings);
    output_to_stderr(&text);
    finding.pid = 0;
}
