#ifndef DRIVER_COMMANDS_H
#define DRIVER_COMMANDS_H

#include "handler.h"

/* Obeys each line on stdin and journals a reply, until stdin ends. */
void commands_serve(struct driver *driver);

#endif
