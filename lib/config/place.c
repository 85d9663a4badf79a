#include "config/place.h"

#include <string.h>

/* Of a longer path only the end is shown, which leaves room for the cause. */
#define PATH_SHOWN 300

void place_report(const struct place *place, ackline_error *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    line_vformat(cause, sizeof cause, format, arguments);
    va_end(arguments);

    char where[PATH_SHOWN + 32] = "";
    if (place->file) {
        size_t size = strlen(place->file);
        size_t cut = size > PATH_SHOWN ? size - PATH_SHOWN : 0;
        char line[16] = "";
        if (place->line > 0)
            line_format(line, sizeof line, ":%u", place->line);
        line_format(where, sizeof where, "%s%s%s: ", cut ? "..." : "", place->file + cut, line);
    }
    error_set(error, ACKLINE_ERR_CONFIG, "%s%s%s%s", where, place->key ? place->key : "",
              place->key ? ": " : "", cause);
}
