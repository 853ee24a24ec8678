// A process's modules and memory.
#include "trace/modules.h"

#include <elfutils/libdwfl.h>
#include <elfutils/version.h>
#include <string.h>

#include "binary/go.h"
#include "binary/names.h"

// An older libdw, such as Ubuntu 22.04's, doesn't tell a caller's registers. All code is then
// treated as if it had no tables.
#define HAS_FRAME_REGISTERS _ELFUTILS_PREREQ(0, 188)
#define PAGES_KEPT 64
#define ANSWERS_KEPT 251

static Dwfl *session;
static pid_t thread;

static struct page {
    uint64_t address; // 0 while it holds nothing
    uint8_t bytes[CPU_PAGE];
} pages[PAGES_KEPT];

static struct answer {
    uint64_t address;
    enum modules_code code;
} answers[ANSWERS_KEPT];

// What libdw's callbacks work on during modules_follow_table.
static struct {
    uint64_t *registers;
    unsigned frames_seen;
} step;

bool modules_read(uint64_t address, void *buffer, size_t length) {
    for (size_t done = 0; done < length;) {
        uint64_t within = (address + done) % CPU_PAGE;
        uint64_t start = address + done - within;
        struct page *page = &pages[start / CPU_PAGE % PAGES_KEPT];
        if (page->address != start)
            page->address = cpu_read_memory(thread, start, page->bytes, CPU_PAGE) ? start : 0;
        if (!page->address)
            return false;
        size_t part = budget_min(length - done, CPU_PAGE - within);
        memcpy((char *)buffer + done, page->bytes + within, part);
        done += part;
    }
    return true;
}

// NOLINTBEGIN(readability-non-const-parameter): libdw gives these their types
// The usual search for debug files may go to the network.
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word sum, char **path) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)sum, (void)path;
    return -1;
}
// NOLINTEND(readability-non-const-parameter)

static pid_t give_thread(Dwfl *unused, void *argument, void **seen) {
    (void)unused, (void)argument;
    bool is_first = !*seen;
    *seen = &thread;
    return is_first ? thread : 0;
}

static bool give_word(Dwfl *unused, Dwarf_Addr address, Dwarf_Word *word, void *argument) {
    (void)unused, (void)argument;
    return modules_read(address, word, sizeof *word);
}

static bool give_registers(Dwfl_Thread *wanting, void *argument) {
    (void)argument;
    return dwfl_thread_state_registers(wanting, 0, CPU_REGISTERS, step.registers);
}

void modules_open(const struct task *task) {
    static const Dwfl_Callbacks files = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = give_thread,
                                                  .memory_read = give_word,
                                                  .set_initial_registers = give_registers};
    static const struct image *known;
    struct image *image = &task->process->image;
    thread = task->id;
    for (size_t i = 0; i < PAGES_KEPT; i++)
        if (pages[i].address) // writing to all would cost a page fault for each
            pages[i].address = 0;
    if (image == known && image->are_modules_known)
        return;
    known = image;
    image->are_modules_known = true;
    memset(answers, 0, sizeof answers);
    dwfl_end(session);
    session = dwfl_begin(&files);
    dwfl_linux_proc_report(session, thread);
    dwfl_report_end(session, NULL, NULL);
    dwfl_attach_state(session, NULL, task->process->pid, &threads, NULL);
}

// libdw gives the nearest module for an address that lies in none.
static Dwfl_Module *module_at(uint64_t address) {
    Dwfl_Module *module = dwfl_addrmodule(session, address);
    struct span span = {0};
    dwfl_module_info(module, NULL, &span.low, &span.high, NULL, NULL, NULL, NULL);
    return span_holds(span, address) ? module : NULL;
}

const char *modules_locate(uint64_t address, uint64_t *offset) {
    Dwfl_Module *module = module_at(address);
    Dwarf_Addr bias;
    if (!module || !dwfl_module_getelf(module, &bias))
        return NULL;
    *offset = address - bias;
    const char *name = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    return name[0] == '/' ? name : "linux-vdso.so.1";
}

const char *modules_function_name(uint64_t address) {
    Dwfl_Module *module = module_at(address);
    GElf_Off offset = 0;
    GElf_Sym symbol = {0};
    const char *name =
        module ? dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL) : NULL;
    return offset < symbol.st_size ? name : NULL;
}

static enum modules_code find_code(uint64_t address) {
    Dwfl_Module *module = module_at(address);
    Dwarf_Addr bias;
    Elf *elf = module ? dwfl_module_getelf(module, &bias) : NULL;
    const char *name_in_go = elf ? go_find_in_file(elf, address - bias).name : NULL;
    if (name_in_go)
        return names_is_go_runtime(name_in_go) ? MODULES_GO_RUNTIME : MODULES_GO;
    Dwarf_CFI *tables = elf ? dwfl_module_eh_cfi(module, &bias) : NULL;
    FREED Dwarf_Frame *entry = NULL;
    bool is_of_signal = false;
    if (!HAS_FRAME_REGISTERS || !tables || dwarf_cfi_addrframe(tables, address - bias, &entry) != 0)
        return MODULES_BARE;
    dwarf_frame_info(entry, NULL, NULL, &is_of_signal);
    return is_of_signal ? MODULES_SIGNAL_RETURN : MODULES_DESCRIBED;
}

enum modules_code modules_code_at(uint64_t address) {
    struct answer *answer = &answers[address % ANSWERS_KEPT];
    if (answer->address != address)
        *answer = (struct answer){address, find_code(address)};
    return answer->code;
}

// A register that the table says nothing of keeps its value.
static int take_caller(Dwfl_Frame *frame, void *argument) {
    (void)argument;
    if (!step.frames_seen++)
        return DWARF_CB_OK;
#if HAS_FRAME_REGISTERS
    for (unsigned number = 0; number < CPU_PC; number++)
        dwfl_frame_reg(frame, number, &step.registers[number]);
#endif
    dwfl_frame_pc(frame, &step.registers[CPU_PC], NULL);
    return DWARF_CB_ABORT;
}

bool modules_follow_table(uint64_t address, uint64_t registers[CPU_REGISTERS]) {
    registers[CPU_PC] = address;
    step.registers = registers;
    step.frames_seen = 0;
    dwfl_getthread_frames(session, thread, take_caller, NULL);
    return step.frames_seen > 1;
}
