// A fork server for the command line, which starts where the target first waits for its input.
#pragma once

// Has this process become one if the command line asks for that.
void input_server_offer(void);
