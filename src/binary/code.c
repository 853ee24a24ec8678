// A function's machine code.
#include "binary/code.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

#include "base/files.h"
#include "base/hash.h"
#include "binary/binary.h"

#define BLOCK_MASK 0xffU
// A module with fixed addresses lies between these.
#define FIXED_LOW 0x200000
#define FIXED_HIGH 0x10000000

static bool decode_at(const struct code *code, uint32_t offset,
                      ZydisDecodedInstruction *instruction, ZydisDecodedOperand *operands) {
    return decoder_decode(code->bytes + offset, code->size - offset, instruction, operands);
}

void code_decode(const struct code *code, size_t index, ZydisDecodedInstruction *instruction,
                 ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]) {
    decode_at(code, code->instructions.items[index].offset, instruction, operands);
}

static bool may_be_address(int64_t value) {
    return value >= FIXED_LOW && value < FIXED_HIGH;
}

// Whether an instruction's bytes can change when other code does, so that the fingerprint must
// leave them out. That includes the offset of a thread-local variable, which the linker moves like
// any address.
static bool holds_address(const ZydisDecodedInstruction *instruction, bool has_fixed_addresses) {
    return (instruction->attributes & (ZYDIS_ATTRIB_IS_RELATIVE | ZYDIS_ATTRIB_HAS_SEGMENT_FS)) ||
           (has_fixed_addresses && (may_be_address(instruction->raw.disp.value) ||
                                    may_be_address(instruction->raw.imm[0].value.s)));
}

static void add_instruction(struct code *code, uint32_t offset,
                            const ZydisDecodedInstruction *decoded) {
    ZydisInstructionCategory kind = decoded->meta.category;
    uint32_t end = offset + decoded->length;
    struct code_instruction instruction = {
        .offset = offset,
        .goes_on = kind != ZYDIS_CATEGORY_UNCOND_BR && kind != ZYDIS_CATEGORY_RET,
        .is_dispatch = kind == ZYDIS_CATEGORY_UNCOND_BR && !decoded->raw.imm[0].is_relative,
        .is_call = kind == ZYDIS_CATEGORY_CALL,
        .is_callback =
            kind == ZYDIS_CATEGORY_CALL && !(decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE)};
    if (decoded->raw.imm[0].is_relative)
        instruction.target = code->start + end + decoded->raw.imm[0].value.u;
    if (instruction.target && !instruction.is_call && instruction.target - code->start <= offset)
        LIST_ADD(&code->loops, {(uint32_t)(instruction.target - code->start), end - 1});
    LIST_ADD(&code->instructions, instruction);
}

static uint32_t registers_written(const ZydisDecodedInstruction *decoded,
                                  const ZydisDecodedOperand *operands) {
#define NAME_OF(name, number) ZYDIS_REGISTER_##name,
    static const ZydisRegister scratch[] = {RECORD_SCRATCH_REGISTERS(NAME_OF)};
    uint32_t written = decoded->meta.category == ZYDIS_CATEGORY_CALL ? UINT32_MAX : 0;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count;
         operand++)
        for (size_t i = 0; i < COUNT_OF(scratch); i++)
            if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
                ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
                    scratch[i])
                written |= 1U << i;
    return written;
}

static int compare_lengths(const void *a, const void *b) {
    const struct code_range *first = a;
    const struct code_range *second = b;
    int order = COMPARE(first->high - first->low, second->high - second->low);
    return order ? order : COMPARE(first->low, second->low);
}

static void read_code(struct code *code) {
    struct binary_function function = binary_read_function(code->module, code->start);
    code->bytes = function.bytes;
    code->size = function.size;
    code->written = function.is_x86_64 ? 0 : UINT32_MAX;
    // Without instructions, only its address tells a function from another of its size.
    uint64_t seed = function.is_x86_64 ? code->size : code->start;
    uint64_t hash = hash_bytes(HASH_START, &seed, sizeof seed);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    for (uint32_t offset = 0; function.is_x86_64 && decode_at(code, offset, &decoded, operands);
         offset += decoded.length) {
        add_instruction(code, offset, &decoded);
        code->written |= registers_written(&decoded, operands);
        hash = holds_address(&decoded, function.has_fixed_addresses)
                   ? hash_bytes(hash, &decoded.opcode, 1)
                   : hash_bytes(hash, code->bytes + offset, decoded.length);
    }
    code->fingerprint = (uint32_t)(hash ^ hash >> 32);
    LIST_SORT(&code->loops, compare_lengths);
}

static int compare_functions(const void *a, const void *b) {
    const struct code *first = a;
    const struct code *second = b;
    int order = COMPARE((uintptr_t)first->module, (uintptr_t)second->module);
    return order ? order : COMPARE(first->start, second->start);
}

const struct code *code_of(const char *module, uint64_t start) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *known;
    struct code key = {.module = module, .start = start};
    pthread_mutex_lock(&lock);
    struct code **found = tfind(&key, &known, compare_functions);
    struct code *code = found ? *found : memory_copy(&key, sizeof key);
    if (!found) {
        read_code(code);
        tsearch(code, &known, compare_functions);
    }
    pthread_mutex_unlock(&lock);
    return code;
}

static uint32_t fingerprint_at(const char *module, uint64_t start) {
    struct code code = {.module = module, .start = start};
    read_code(&code);
    free(code.bytes);
    free(code.instructions.items);
    free(code.loops.items);
    return code.fingerprint;
}

struct code_twin code_twin_of(const struct code *code) {
    if (code->twin.count)
        return code->twin;
    struct code_twin twin = {1, 1};
    address_list starts =
        code->size ? binary_list_functions(code->module, code->size) : (address_list){0};
    LIST_EACH (start, &starts)
        if (*start != code->start && fingerprint_at(code->module, *start) == code->fingerprint) {
            twin.number += *start < code->start;
            twin.count++;
        }
    free(starts.items);
    return ((struct code *)code)->twin = twin;
}

uint32_t code_count_in_module(const char *module, uint32_t fingerprint) {
    static LIST(const char *) modules;
    static LIST(uint64_t) found; // each is a fingerprint, with its module's index above it
    uint64_t index = 0;
    while (index < modules.count && modules.items[index] != module)
        index++;
    if (index == modules.count) {
        LIST_ADD(&modules, module);
        address_list starts = binary_list_functions(module, 0);
        LIST_EACH (start, &starts)
            LIST_ADD(&found, index << 32 | fingerprint_at(module, *start));
        free(starts.items);
    }
    uint32_t count = 0;
    LIST_EACH (entry, &found)
        count += *entry == (index << 32 | fingerprint);
    return files_exists("%s", module) ? count : UINT32_MAX;
}

size_t code_index_of(const struct code *code, uint64_t address) {
    size_t low = 0;
    for (size_t high = code->instructions.count; low < high;)
        if (code->instructions.items[(low + high) / 2].offset <= address - code->start)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low && address - code->start < code->size ? low - 1 : code->instructions.count;
}

struct code_instruction code_instruction_at(const struct symbol *frame) {
    const struct code *code = code_of(frame->module, frame->function_start);
    size_t index = code_index_of(code, frame->offset);
    return index < code->instructions.count ? code->instructions.items[index]
                                            : (struct code_instruction){0};
}

// The targets of a jump table aren't read. Any instruction that follows a jump or a return is taken
// to be one. Only the function's first such dispatch leads to them all, and the others lead to the
// first. Otherwise an interpreter's main function, which has many of both, would be slow to follow.
size_t code_successors(const struct code *code, size_t index, size_t *next) {
    const struct code_instruction *all = code->instructions.items;
    size_t end = code->instructions.count;
    size_t count = 0;
    if (all[index].goes_on && index + 1 < end)
        next[count++] = index + 1;
    if (all[index].target && !all[index].is_call && code_index_of(code, all[index].target) < end)
        next[count++] = code_index_of(code, all[index].target);
    if (!all[index].is_dispatch)
        return count;
    size_t first = 0;
    while (!all[first].is_dispatch)
        first++;
    if (first < index)
        next[count++] = first;
    for (size_t i = 1; first == index && i < end; i++)
        if (!all[i - 1].goes_on)
            next[count++] = i;
    return count;
}

// The way back must pass a backward jump around the instruction. That rules out most of what only
// seems a loop, because the targets of a table are guessed.
bool code_is_in_loop(const struct symbol *frame) {
    const struct code *code = code_of(frame->module, frame->function_start);
    size_t count = code->instructions.count;
    size_t origin = code_index_of(code, frame->offset);
    if (origin == count || code_loop_around(frame).high == UINT32_MAX)
        return false;
    FREED bool *is_reached = memory_zeroed(count, sizeof *is_reached);
    FREED size_t *next = memory_zeroed(count + 2, sizeof *next);
    FREED size_t *pending = memory_zeroed(count + 1, sizeof *pending);
    pending[0] = origin;
    for (size_t left = 1; left && !is_reached[origin];)
        for (size_t i = code_successors(code, pending[--left], next); i--;)
            if (!is_reached[next[i]]) {
                is_reached[next[i]] = true;
                pending[left++] = next[i];
            }
    return is_reached[origin];
}

struct code_range code_loop_around(const struct symbol *frame) {
    const struct code *code = code_of(frame->module, frame->function_start);
    uint32_t offset = (uint32_t)(frame->offset - code->start);
    if (!code->instructions.count)
        return (struct code_range){offset & ~BLOCK_MASK, offset | BLOCK_MASK};
    LIST_EACH (loop, &code->loops)
        if (loop->low <= offset && offset <= loop->high)
            return *loop;
    return CODE_WHOLE;
}

// Two calls are copies if they have the same callee, and the same instruction after them.
static bool is_copy(const struct code *code, const struct code_instruction *call,
                    const struct code_instruction *other) {
    uint32_t length = call[2].offset - call[1].offset;
    return other->is_call && other->target == call->target &&
           other[2].offset - other[1].offset == length &&
           !memcmp(code->bytes + call[1].offset, code->bytes + other[1].offset, length);
}

// The search stops at a jump or a return, because the copies in an unrolled loop follow one
// another, unlike the cases of a switch.
struct code_range code_copies_of_call(const struct symbol *frame) {
    const struct code *code = code_of(frame->module, frame->function_start);
    const struct code_instruction *all = code->instructions.items;
    size_t count = code->instructions.count;
    size_t call = code_index_of(code, frame->offset);
    struct code_range loop = code_loop_around(frame);
    uint32_t offset = (uint32_t)(frame->offset - code->start);
    struct code_range copies = {offset, offset};
    if (call + 2 >= count || !all[call].target || loop.high == UINT32_MAX)
        return copies;
    for (size_t i = call; i-- && all[i].offset >= loop.low && all[i].goes_on;)
        if (is_copy(code, &all[call], &all[i]))
            copies.low = all[i + 1].offset - 1;
    for (size_t i = call + 1; i + 2 < count && all[i].offset <= loop.high && all[i].goes_on; i++)
        if (is_copy(code, &all[call], &all[i]))
            copies.high = all[i + 1].offset - 1;
    return copies;
}
