// A parser of touch gestures: DOWN(x,y) MOVE(x,y)... UP. It draws each whole gesture on a canvas
// that is as large as the gesture. Its keywords are hashed, so that coverage can't spell them.
#include <ctype.h>

#include "target.h"

enum { DOWN = 2104482, MOVE = 2372561, UP = 2715 };

int main(void) {
    char word[32];
    size_t area = 0;
    int moves = -1;
    while (scanf("%31s", word) == 1) {
        unsigned hash = 0;
        char *at = word;
        for (; isupper(*at); at++)
            hash = hash * 31 + (unsigned)*at;
        if (hash == DOWN) {
            moves = 0;
        } else if (hash == MOVE && moves >= 0 && *at == '(') {
            size_t x = strtoul(at + 1, &at, 10);
            area = *at == ',' ? x * strtoul(at + 1, NULL, 10) : 0;
            moves++;
        } else if (hash == UP && moves >= 2) {
            request(4 * area);
        } else {
            return 1;
        }
    }
    return 0;
}
