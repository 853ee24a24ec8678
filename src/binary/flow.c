// Where a function's values come from. Each register and memory cell carries a set of origins,
// which instructions pass on until nothing changes. A constant has no origin.
#include "binary/flow.h"

#include <search.h>
#include <string.h>

#define VECTORS 16 // after the sixteen registers, one place for all vector registers
#define FIRST_CELL 17
#define PLACES 96
#define NOWHERE PLACES
#define CALLEES_DEEP 2 // how far helpers, such as one that rounds a size up, are followed
#define CALLEE_SIZE_MAX 512
#define USE_DISTANCE_MAX 64 // instructions
#define LOAD_DISTANCE_MAX 8
#define INDEX(name) (ZYDIS_REGISTER_##name - ZYDIS_REGISTER_RAX)

static const size_t arguments[] = {INDEX(RDI), INDEX(RSI), INDEX(RDX),
                                   INDEX(RCX), INDEX(R8),  INDEX(R9)};

struct state {
    bool is_reached;
    bool is_pending;
    uint8_t origins[PLACES + 1];
};

struct walk {
    const struct code *code;
    unsigned callees_left;
    struct state *states; // before each instruction
    int64_t cells[PLACES];
    size_t cell_count;
};

static uint8_t origins_returned(const struct code *code, unsigned callees_left);

static size_t place_of_register(ZydisRegister name) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    ZydisRegisterClass kind = ZydisRegisterGetClass(whole);
    return kind == ZYDIS_REGCLASS_ZMM ? VECTORS
           : kind == ZYDIS_REGCLASS_GPR64 && whole != ZYDIS_REGISTER_RSP
               ? (size_t)(whole - ZYDIS_REGISTER_RAX)
               : NOWHERE;
}

static bool is_on_stack(const ZydisDecodedOperand *operand) {
    return operand->mem.base == ZYDIS_REGISTER_RSP ||
           (operand->mem.base == ZYDIS_REGISTER_RBP && operand->mem.disp.value < 0);
}

// A cell is known by its displacement alone, so a field is the same through any pointer.
static size_t place_of(struct walk *walk, const ZydisDecodedOperand *operand, bool may_add) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return place_of_register(operand->reg.value);
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index ||
        operand->mem.base == ZYDIS_REGISTER_RIP)
        return NOWHERE;
    int64_t key = (int64_t)((uint64_t)operand->mem.disp.value * 2 + is_on_stack(operand));
    size_t i = 0;
    while (i < walk->cell_count && walk->cells[i] != key)
        i++;
    if (i == walk->cell_count && may_add && FIRST_CELL + i < PLACES)
        walk->cells[walk->cell_count++] = key;
    return i < walk->cell_count ? FIRST_CELL + i : NOWHERE;
}

static uint8_t origins_read(struct walk *walk, const struct state *state,
                            const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperand *operands) {
    ZydisMnemonic name = instruction->mnemonic;
    if (name == ZYDIS_MNEMONIC_POP ||
        (name == ZYDIS_MNEMONIC_XOR && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         operands[0].reg.value == operands[1].reg.value))
        return 0;
    if (name == ZYDIS_MNEMONIC_LEA)
        return state->origins[place_of_register(operands[1].mem.base)] |
               state->origins[place_of_register(operands[1].mem.index)];
    unsigned origins = 0;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        if (!(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ))
            continue;
        unsigned own = state->origins[place_of(walk, &operands[i], false)];
        origins |= !own && operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY ? FLOW_FOREIGN : own;
    }
    return (uint8_t)origins;
}

static void pass_call(const struct walk *walk, uint64_t target, struct state *state) {
    const struct code *callee =
        target && walk->callees_left ? code_of(walk->code->module, target) : NULL;
    unsigned used = callee && callee->size <= CALLEE_SIZE_MAX
                        ? origins_returned(callee, walk->callees_left - 1)
                        : 0;
    unsigned result = used ? used & FLOW_FOREIGN : FLOW_FOREIGN;
    for (size_t i = 0; i < COUNT_OF(arguments); i++) {
        result |= used >> i & 1 ? state->origins[arguments[i]] : 0;
        state->origins[arguments[i]] = 0;
    }
    state->origins[INDEX(RAX)] = (uint8_t)result;
}

// The cell that unoptimised code has just loaded a register from, or NOWHERE.
static size_t cell_behind(struct walk *walk, size_t index, size_t place) {
    for (size_t left = LOAD_DISTANCE_MAX; place < VECTORS && left-- && index--;) {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        code_decode(walk->code, index, &instruction, operands);
        if (decoder_count_visible(&instruction, operands) == 2 &&
            place_of(walk, &operands[0], false) == place)
            return instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
                           operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                           is_on_stack(&operands[1])
                       ? place_of(walk, &operands[1], true)
                       : NOWHERE;
    }
    return NOWHERE;
}

// A comparison passes the arguments among its origins to both operands. That way a capacity which
// is doubled until it reaches a count is seen to come from that count.
static void pass_comparison(struct walk *walk, size_t index, const ZydisDecodedOperand *operand,
                            uint8_t origins, struct state *state) {
    size_t place = place_of(walk, operand, true);
    state->origins[cell_behind(walk, index, place)] |= origins & FLOW_ARGUMENTS;
    state->origins[place] |= origins & FLOW_ARGUMENTS;
    state->origins[NOWHERE] = 0;
}

static void pass(struct walk *walk, size_t index, struct state *state) {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    code_decode(walk->code, index, &instruction, operands);
    if (walk->code->instructions.items[index].is_call) {
        pass_call(walk, walk->code->instructions.items[index].target, state);
        return;
    }
    uint8_t origins = origins_read(walk, state, &instruction, operands);
    if (instruction.mnemonic == ZYDIS_MNEMONIC_CMP && walk->code->size <= CALLEE_SIZE_MAX) {
        pass_comparison(walk, index, &operands[0], origins, state);
        pass_comparison(walk, index, &operands[1], origins, state);
        return;
    }
    for (size_t i = 0; instruction.mnemonic != ZYDIS_MNEMONIC_PUSH && i < instruction.operand_count;
         i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        size_t place = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE
                           ? place_of(walk, operand, origins)
                           : NOWHERE;
        bool is_replaced = (operand->actions & ZYDIS_OPERAND_ACTION_WRITE) && place != VECTORS &&
                           (place < FIRST_CELL || is_on_stack(operand));
        if (place != NOWHERE)
            state->origins[place] = is_replaced ? origins : origins | state->origins[place];
    }
}

static void merge(struct state *into, const struct state *state) {
    into->is_pending |= !into->is_reached;
    into->is_reached = true;
    for (size_t i = 0; i < PLACES; i++) {
        into->is_pending |= (state->origins[i] & ~into->origins[i]) != 0;
        into->origins[i] |= state->origins[i];
    }
}

// The state before each instruction, if the code runs on from `first`. The caller frees them.
static struct state *spread(const struct code *code, size_t first, const struct state *initial,
                            unsigned callees_left) {
    size_t count = code->instructions.count;
    struct walk walk = {code, callees_left, memory_zeroed(count + 1, sizeof *initial), {0}, 0};
    FREED size_t *next = memory_zeroed(count + 2, sizeof *next);
    merge(&walk.states[first], initial);
    for (bool has_passed = true; has_passed;) {
        has_passed = false;
        for (size_t i = 0; i < count; i++) {
            if (!walk.states[i].is_pending)
                continue;
            has_passed = true;
            walk.states[i].is_pending = false;
            struct state state = walk.states[i];
            pass(&walk, i, &state);
            for (size_t j = code_successors(code, i, next); j--;)
                merge(&walk.states[next[j]], &state);
        }
    }
    return walk.states;
}

static struct state *spread_arguments(const struct code *code, unsigned callees_left) {
    struct state initial = {0};
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        initial.origins[arguments[i]] = (uint8_t)(1U << i);
    return spread(code, 0, &initial, callees_left);
}

// `on_jump` is the place that counts where the function ends by jumping to another.
static uint8_t origins_at_exits(const struct code *code, const struct state *states,
                                size_t on_jump) {
    uint8_t origins = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct code_instruction *instruction = &code->instructions.items[i];
        if (!instruction->goes_on && !instruction->is_dispatch &&
            instruction->target - code->start >= code->size)
            origins |= states[i].origins[instruction->target ? on_jump : INDEX(RAX)];
    }
    return origins;
}

static uint8_t origins_returned(const struct code *code, unsigned callees_left) {
    FREED struct state *states = spread_arguments(code, callees_left);
    return origins_at_exits(code, states, NOWHERE);
}

// It looks along one way only, since a result that matters is taken up at once.
static enum flow_use find_use(const struct code *code, size_t call) {
    const struct code_instruction *all = code->instructions.items;
    for (size_t i = call + 1, left = USE_DISTANCE_MAX; i < code->instructions.count && left--;) {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        code_decode(code, i, &instruction, operands);
        struct state state = {.origins[INDEX(RAX)] = 1};
        struct walk walk = {.code = code};
        if (instruction.mnemonic == ZYDIS_MNEMONIC_RET)
            return FLOW_LEFT;
        if (instruction.mnemonic != ZYDIS_MNEMONIC_NOP &&
            (origins_read(&walk, &state, &instruction, operands) & 1))
            return FLOW_READ;
        pass(&walk, i, &state);
        if (!(state.origins[INDEX(RAX)] & 1))
            break;
        i = all[i].goes_on ? i + 1 : code_index_of(code, all[i].target);
    }
    return FLOW_DROPPED;
}

static uint8_t arguments_read(const struct code *code, const struct state *states) {
    unsigned origins = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        code_decode(code, i, &instruction, operands);
        if (instruction.mnemonic != ZYDIS_MNEMONIC_PUSH)
            origins |=
                origins_read(&(struct walk){.code = code}, &states[i], &instruction, operands);
    }
    return origins & FLOW_ARGUMENTS;
}

static struct flow work_out(const struct symbol *frame) {
    const struct code *code = code_of(frame->module, frame->function_start);
    size_t call = code_index_of(code, frame->offset);
    if (call == code->instructions.count)
        return (struct flow){.use = FLOW_READ};
    FREED struct state *before = spread_arguments(code, CALLEES_DEEP);
    FREED struct state *after =
        spread(code, call + 1, &(struct state){.origins[INDEX(RAX)] = 1}, CALLEES_DEEP);
    // A jump to a function such as memset hands its first argument back.
    struct flow flow = {.is_known = before[call].is_reached,
                        .returns_result = origins_at_exits(code, after, INDEX(RDI)) & 1,
                        .used = arguments_read(code, before),
                        .use = find_use(code, call)};
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        flow.sources[i] = before[call].origins[arguments[i]];
    return flow;
}

uint8_t flow_arguments_used(const struct code *code) {
    if (code->size > CALLEE_SIZE_MAX)
        return 0;
    FREED struct state *states = spread_arguments(code, 0);
    return arguments_read(code, states);
}

struct kept {
    const struct symbol *frame;
    struct flow flow;
};

static int compare(const void *a, const void *b) {
    return COMPARE((uintptr_t)((const struct kept *)a)->frame,
                   (uintptr_t)((const struct kept *)b)->frame);
}

const struct flow *flow_of(const struct symbol *frame) {
    static void *known;
    struct kept key = {.frame = frame};
    struct kept **found = tfind(&key, &known, compare);
    if (!found) {
        key.flow = work_out(frame);
        found = tsearch(memory_copy(&key, sizeof key), &known, compare);
    }
    return &(*found)->flow;
}
