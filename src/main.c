// The command line: picks the command, and the exit status.
#include <argp.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/interrupt.h"
#include "commands/command.h"
#include "core/version.h"
#include "run/execute.h"

const char *argp_program_version = "fuzzbudget " FUZZBUDGET_RELEASE;

static const struct command *const commands[] = {
    &command_run,      &command_replay, &command_calibrate, &command_fuzz,  &command_triage,
    &command_minimize, &command_probe,  &command_grow,      &command_report};

static void print_help(FILE *out) {
    fputs("Usage: fuzzbudget COMMAND [OPTION...] ... -- TARGET...\n"
          "Finds inputs that make a parser request far more memory or time than their size "
          "warrants.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExample:\n  fuzzbudget run -- xz -t suspicious.xz\n\n"
          "'fuzzbudget COMMAND --help' says more. 'fuzzbudget --version' prints the version.\n",
          out);
}

static void die_of(int number) {
    fflush(NULL);
    signal(number, SIG_DFL);
    raise(number);
}

static int run_command(const struct command *command, int argc, char **argv) {
    static struct options options;
    int status =
        command_parse(command, argc, argv, &options) ? command->run(&options) : STATUS_FAILED;
    execute_finish_thread();
    // What `run` leaves in the background is the user's, as it would be in a shell.
    cleanup_finish(command == &command_run);
    if (interrupt_signal())
        die_of(interrupt_signal());
    return status;
}

static int dispatch(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!strcmp(word, commands[i]->name))
            return run_command(commands[i], argc - 1, argv + 1);
    if (!strcmp(word, "--version") || !strcmp(word, "-V")) {
        puts(argp_program_version);
        return STATUS_CLEAN;
    }
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "-?") ||
        !strcmp(word, "help")) {
        print_help(stdout);
        return STATUS_CLEAN;
    }
    if (argc > 1)
        fail("'%s' is not a command", word);
    print_help(stderr);
    return STATUS_FAILED;
}

int main(int argc, char **argv) {
    // Our own files must not take the place of a standard stream that is closed. A target finds it
    // closed all the same.
    for (int fd = 0; fd < 3; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
    interrupt_catch_broken_pipe();
    int status = dispatch(argc, argv);
    bool is_printed = fflush(stdout) == 0 && !ferror(stdout);
    if (interrupt_has_broken_pipe() && (!is_printed || status == STATUS_FAILED))
        die_of(SIGPIPE);
    if (is_printed)
        return status;
    fail("can't write standard output");
    return STATUS_FAILED;
}
