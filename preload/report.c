// Puts a report together from the finding and the stack.
#include "report.h"

#include "config.h"
#include "core/message.h"
#include "output.h"
#include "stack.h"
#include "supervisor.h"
#include "tree.h"

#define TAIL_MAX 256

static struct record_finding finding;
LARGE static struct stack stack;
static _Atomic bool is_pending;

void report_begin(const struct record_finding *broken, const char *what, const char *call) {
    finding = *broken;
    finding.pid = (uint32_t)getpid();
    struct text text = TEXT_IN(finding.call);
    text_add(&text, call ? call : "");
    text = TEXT_IN(finding.what);
    text_add(&text, what);
    stack.depth = stack.repeats = 0;
    is_pending = true;
}

void report_capture_stack(bool interrupted) {
    stack_capture(&stack, interrupted, supervisor_record ? STACK_WALK_ALL : STACK_WALK_QUICK);
}

void report_finish(void) {
    LARGE static char buffer[32 * 1024];
    if (!atomic_exchange(&is_pending, false))
        return;
    if (supervisor_record)
        supervisor_store_trip(&finding, &stack);
    if (supervisor_record && !config.log)
        return;
    // However long the names in the stack are, the summary still fits.
    struct text text = text_in(buffer, sizeof buffer - TAIL_MAX);
    message_add_head(&text, &finding, &tree_record->input, &config);
    stack_add_lines(&text, &stack);
    text.capacity = sizeof buffer;
    text_add(&text, text.truncated ? "\n" : "");
    message_add_tail(&text, &finding, &config);
    output_report(&text);
}
