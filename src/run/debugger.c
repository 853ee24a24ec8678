// Runs a target under gdb.
#include "run/debugger.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/process.h"
#include "base/quote.h"
#include "core/resources.h"

// gdb starts the target through a shell, which can name only descriptors of one digit.
#define TARGET_STDIN 8
#define TARGET_STDOUT 9
#define QUOTE(number) #number
#define REDIRECT(operator, fd) operator QUOTE(fd) " " QUOTE(fd) "<&- "

// Leaves the library's own frames, so that the offending call is the one on show.
static const char select_caller[] =
    "python exec('f = gdb.selected_thread() and gdb.newest_frame()\\nmine = None\\n"
    "while f and f.level() < 24:\\n"
    " if \"libfuzzbudget\" in (gdb.solib_name(f.pc()) or \"\"): mine = f\\n"
    " f = f.older()\\n"
    "f = mine and mine.older()\\n"
    "if f and f.type() == gdb.SIGTRAMP_FRAME: f = f.older()\\n"
    "if f: f.select(); gdb.execute(\"frame\")')";

// The shell words that go before the target's. The debugger itself gets the user's own preload.
static char *wrapper(const struct target *target, const char *redirections) {
    FREED char *preload = quote_shell(environment_value(&target->environment, "LD_PRELOAD"));
    return memory_format("%senv LD_PRELOAD=%s", redirections, preload);
}

static void become(const struct target *target, const char *input, const char *tool,
                   char *const *words) {
    string_list argv = environment_copy(words);
    string_list arguments = target_arguments(target, input, 0);
    LIST_ADD(&argv, memory_string(target->path));
    for (size_t i = 1; i < arguments.count; i++)
        LIST_ADD(&argv, memory_string(arguments.items[i]));
    string_list environment = environment_copy(target->environment.items);
    environment_set(&environment, "LD_PRELOAD", getenv("LD_PRELOAD"));
    execve(tool, argv.items, environment.items);
    fail_errno("can't run %s", tool);
    strings_free(&arguments);
    strings_free(&argv);
    strings_free(&environment);
}

static char *find_tool(const char *name) {
    char *tool = process_find(name);
    if (!tool)
        fail("%s isn't installed; Debian's package has the same name", name);
    return tool;
}

void debugger_run_gdb(const struct target *target, const char *input, int stdin_fd) {
    FREED char *gdb = find_tool("gdb");
    if (!gdb)
        return;
    if (stdin_fd) {
        dup2(stdin_fd, TARGET_STDIN);
        int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
        dup2(terminal >= 0 ? terminal : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    FREED char *words = wrapper(target, stdin_fd ? REDIRECT("<&", TARGET_STDIN) : "");
    FREED char *setting = memory_format("set exec-wrapper %s", words);
    // A fault in protected memory, whose code is 2, may be the library's guard on a stack.
    bool has_guards = resource_is_on(&target->budget.settings, RESOURCE_STACK);
    become(target, input, gdb,
           (char *[]){"gdb", "-q", "-ex", setting, "-ex",
                      has_guards ? "handle SIGSEGV nostop noprint" : "", "-ex",
                      has_guards ? "catch signal SIGSEGV" : "", "-ex",
                      has_guards ? "condition $bpnum $_siginfo.si_code != 2" : "", "-ex", "run",
                      "-ex", (char *)select_caller, "--args", NULL});
}

// gdbserver would listen on every interface, whatever host it is given. So we listen, and it
// talks over its standard streams.
void debugger_run_server(const struct target *target, const char *input, int stdin_fd,
                         unsigned port) {
    FREED char *gdbserver = find_tool("gdbserver");
    if (!gdbserver)
        return;
    dup2(stdin_fd, TARGET_STDIN);
    dup2(STDOUT_FILENO, TARGET_STDOUT);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, length) != 0 || listen(listener, 1) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &length) != 0) {
        fail_errno("can't listen on 127.0.0.1:%u", port);
        return;
    }
    FREED char *program = quote_shell(target->path);
    tell("waiting for: gdb -ex 'target remote 127.0.0.1:%u' -ex continue %s",
         ntohs(address.sin_port), program);
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0) {
        fail_errno("no debugger connected");
        return;
    }
    dup2(connection, STDIN_FILENO);
    dup2(connection, STDOUT_FILENO);
    FREED char *words = wrapper(target, REDIRECT("<&", TARGET_STDIN) REDIRECT(">&", TARGET_STDOUT));
    become(target, input, gdbserver, (char *[]){"gdbserver", "--wrapper", words, "--", "-", NULL});
}
