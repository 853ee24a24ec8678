// misbehave HOW: the least of targets, for builds that can't be guarded.
#include "target.h"

int main(int argc, char **argv) {
    misbehave(argv[argc - 1]);
    return 0;
}
