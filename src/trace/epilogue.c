// Finds a function's caller from its machine code.
#include "trace/epilogue.h"
#include "binary/decoder.h"

#include <string.h>

#include "trace/modules.h"

#define INSTRUCTIONS_MAX 4000
#define BRANCHES_MAX 256
#define CALL_LENGTH_MAX 8
#define GUESS_FUNCTION_SIZE 1024

struct instruction {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct path {
    uint64_t registers[CPU_REGISTERS];
};

struct exploration {
    const uint64_t *start;   // the frame's own registers
    LIST(struct path) paths; // that have yet to be followed
    LIST(uint64_t) targets;  // of the jumps so far
    unsigned instructions;
};

static bool decode(uint64_t address, size_t length, struct instruction *instruction) {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    return modules_read(address, bytes, length) &&
           decoder_decode(bytes, length, &instruction->decoded, instruction->operands);
}

// Where a call or a jump that ends at `end` leads; 0 if a register decides that.
static uint64_t target_of(const struct instruction *instruction, uint64_t end) {
    const ZydisDecodedOperand *operand = instruction->operands;
    uint64_t target = 0;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return end + operand->imm.value.u;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
        modules_read(end + (uint64_t)operand->mem.disp.value, &target, sizeof target);
    return target;
}

// A call into a library goes to a stub, which jumps on.
static uint64_t skip_stub(uint64_t callee) {
    struct instruction first;
    for (uint64_t at = callee; decode(at, ZYDIS_MAX_INSTRUCTION_LENGTH, &first);) {
        at += first.decoded.length;
        if (first.decoded.mnemonic != ZYDIS_MNEMONIC_ENDBR64)
            return first.decoded.mnemonic == ZYDIS_MNEMONIC_JMP ? target_of(&first, at) : callee;
    }
    return callee;
}

// Whether a call ends at this address. `callee` is 0 unless the code shows it.
static bool follows_call(uint64_t address, uint64_t *callee) {
    struct instruction call;
    if (!modules_locate(address, &(uint64_t){0}))
        return false;
    for (size_t length = CALL_LENGTH_MAX; length > 1; length--)
        if (decode(address - length, length, &call) && call.decoded.length == length &&
            call.decoded.mnemonic == ZYDIS_MNEMONIC_CALL) {
            *callee = skip_stub(target_of(&call, address));
            return true;
        }
    return false;
}

// The number in DWARF of a register that a function keeps for its caller, or 0.
static unsigned kept_number(ZydisRegister name) {
    return name == ZYDIS_REGISTER_RBX   ? 3
           : name == ZYDIS_REGISTER_RBP ? CPU_FP
           : name == ZYDIS_REGISTER_RSP ? CPU_SP
           : name >= ZYDIS_REGISTER_R12 && name <= ZYDIS_REGISTER_R15
               ? 12 + name - ZYDIS_REGISTER_R12
               : 0;
}

// What lies below the frame's stack pointer has yet to be saved there, and is still in its
// register.
static void restore(const struct exploration *exploration, uint64_t *registers, unsigned number,
                    uint64_t slot) {
    if (number && (slot < exploration->start[CPU_SP] || !modules_read(slot, &registers[number], 8)))
        registers[number] = exploration->start[number];
}

// Only the stack pointer and the frame pointer are followed. If code aligns the stack or makes room
// for an array, it gets the one back from the other before it returns.
static void emulate(const struct exploration *exploration, const struct instruction *instruction,
                    uint64_t *registers) {
    const ZydisDecodedOperand *to = &instruction->operands[0];
    const ZydisDecodedOperand *from = &instruction->operands[1];
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    unsigned number = to->type == ZYDIS_OPERAND_TYPE_REGISTER ? kept_number(to->reg.value) : 0;
    bool is_pointer = number == CPU_SP || number == CPU_FP;
    bool is_from_memory = from->type == ZYDIS_OPERAND_TYPE_MEMORY;
    unsigned source = kept_number(is_from_memory ? from->mem.base : from->reg.value);
    uint64_t value = registers[source] + (is_from_memory ? (uint64_t)from->mem.disp.value : 0);
    if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        registers[CPU_SP] = registers[CPU_FP];
        number = CPU_FP;
    }
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        registers[CPU_SP] -= 8;
    } else if (mnemonic == ZYDIS_MNEMONIC_POP || mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        restore(exploration, registers, number, registers[CPU_SP]);
        registers[CPU_SP] += 8;
    } else if (number == CPU_SP && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        registers[CPU_SP] += mnemonic == ZYDIS_MNEMONIC_ADD   ? from->imm.value.u
                             : mnemonic == ZYDIS_MNEMONIC_SUB ? -from->imm.value.u
                                                              : 0;
    } else if (is_pointer && (source == CPU_SP || source == CPU_FP)) {
        if (mnemonic == ZYDIS_MNEMONIC_MOV && is_from_memory)
            restore(exploration, registers, number == CPU_FP ? number : 0, value);
        else if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA)
            registers[number] = value;
    }
}

static void note_jump(struct exploration *exploration, struct path path, uint64_t target) {
    LIST_EACH (known, &exploration->targets)
        if (*known == target)
            return;
    path.registers[CPU_PC] = target;
    LIST_ADD(&exploration->targets, target);
    LIST_ADD(&exploration->paths, path);
}

static bool take_return(uint64_t *registers) {
    registers[CPU_SP] += 8;
    return modules_read(registers[CPU_SP] - 8, &registers[CPU_PC], 8) &&
           follows_call(registers[CPU_PC], &(uint64_t){0});
}

// Follows one path, and notes the branches that leave it. After a call that never returns, a path
// runs on into unrelated code. take_return rejects that, because the address that it would return
// to follows no call.
static bool leads_to_return(struct exploration *exploration, struct path *path) {
    struct instruction instruction;
    const ZydisDecodedInstruction *decoded = &instruction.decoded;
    uint64_t *pc = &path->registers[CPU_PC];
    while (exploration->instructions++ < INSTRUCTIONS_MAX &&
           decode(*pc, ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction)) {
        ZydisInstructionCategory kind = decoded->meta.category;
        *pc += decoded->length;
        if (kind == ZYDIS_CATEGORY_RET)
            return take_return(path->registers);
        if (kind == ZYDIS_CATEGORY_COND_BR || kind == ZYDIS_CATEGORY_UNCOND_BR)
            note_jump(exploration, *path, target_of(&instruction, *pc));
        if (kind == ZYDIS_CATEGORY_UNCOND_BR || decoded->mnemonic == ZYDIS_MNEMONIC_HLT ||
            decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_INT3)
            return false;
        if (decoded->operand_count)
            emulate(exploration, &instruction, path->registers);
    }
    return false;
}

bool epilogue_follow(uint64_t registers[CPU_REGISTERS]) {
    struct exploration exploration = {.start = registers};
    struct path path;
    memcpy(path.registers, registers, sizeof path.registers);
    note_jump(&exploration, path, registers[CPU_PC]);
    bool has_returned = false;
    for (size_t i = 0; !has_returned && i < budget_min(exploration.paths.count, BRANCHES_MAX);
         i++) {
        path = exploration.paths.items[i];
        has_returned =
            leads_to_return(&exploration, &path) && path.registers[CPU_SP] > registers[CPU_SP];
    }
    if (has_returned)
        memcpy(registers, path.registers, sizeof path.registers);
    free(exploration.paths.items);
    free(exploration.targets.items);
    return has_returned;
}

bool epilogue_guess(uint64_t registers[CPU_REGISTERS], unsigned words) {
    for (uint64_t i = 0; i < words; i++) {
        uint64_t slot = registers[CPU_SP] + 8 * i;
        uint64_t word;
        uint64_t callee;
        if (modules_read(slot, &word, sizeof word) && follows_call(word, &callee) &&
            registers[CPU_PC] - callee < GUESS_FUNCTION_SIZE) {
            registers[CPU_PC] = word;
            registers[CPU_SP] = slot + 8;
            return true;
        }
    }
    return false;
}
