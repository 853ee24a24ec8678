// Puts a report together from the finding and the stack.
#include "report.h"

#include "config.h"
#include "core/budget.h"
#include "core/message.h"
#include "execution.h"
#include "input.h"
#include "output.h"
#include "stack.h"
#include "supervisor.h"
#include "tree.h"

#define TAIL_MAX 256

static struct record_finding finding;
static struct stack stack;
static _Atomic bool is_pending;

void report_begin(uint64_t epoch, enum record_kind kind, const char *call, uint64_t request,
                  uint64_t before, uint64_t allowed) {
    finding = (struct record_finding){
        .used = budget_add(before, request),
        .allowed = allowed,
        .input_size = input_size(epoch),
        .request = request,
        .before = before,
        .kind = kind,
        .pid = (uint32_t)getpid(),
        .whole_harness = execution_is_whole_harness(),
    };
    struct text text = TEXT_IN(finding.call);
    text_add(&text, call ? call : "");
    text = TEXT_IN(finding.what);
    text_add(&text, config.what);
    stack.depth = stack.repeats = 0;
    is_pending = true;
}

void report_capture_stack(void) {
    stack_capture(&stack, finding.kind == RECORD_TIME,
                  supervisor_record ? STACK_WALK_ALL : STACK_WALK_QUICK);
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
