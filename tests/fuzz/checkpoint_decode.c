/* Any metadata is refused with a reason, or read as well-formed ranges. The input is an offset of
 * eight bytes and a text, which is tried as it is and again with a checksum that matches. */
#include "fuzz.h"

#include "core/base91.h"
#include "core/checkpoint.h"

#include <string.h>

enum { CHECKSUM_SIZE = 5 };

/* Returns why the text was refused, or "". */
static const char *try_text(const struct checkpoint_place *place, const char *text, size_t size) {
    ackline_range *ranges;
    size_t count;
    const char *why = NULL;
    ackline_status status = checkpoint_decode(place, text, size, &ranges, &count, &why);
    if (status != ACKLINE_OK) {
        REQUIRE(status == ACKLINE_STALE && why && !ranges && count == 0);
        return why;
    }
    REQUIRE((count == 0) == (size == 0));
    REQUIRE(count <= checkpoint_most_ranges(size));
    for (size_t i = 0; i < count; i++) {
        REQUIRE(ranges[i].start > (i > 0 ? ranges[i - 1].end : place->offset));
        REQUIRE(ranges[i].end > ranges[i].start);
    }
    /* No writer can beat the parameters that ours picks. */
    REQUIRE(checkpoint_size(place->offset, ranges, count) <= size);
    free(ranges);
    return "";
}

static uint32_t crc_add(uint32_t crc, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)bytes)[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
    }
    return crc;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char names_and_partition[] = {'c', 0, 't', 0, 0, 0, 0, 7};
    uint64_t offset = 0;
    if (size < sizeof offset)
        return 0;
    for (size_t i = 0; i < sizeof offset; i++)
        offset = offset << 8 | data[i];
    struct checkpoint_place place = {"c", "t", 7, (int64_t)offset};
    size_t text_size = size - sizeof offset;
    try_text(&place, (const char *)data + sizeof offset, text_size);

    char *text = malloc(text_size + CHECKSUM_SIZE);
    REQUIRE(text != NULL);
    memcpy(text, data + sizeof offset, text_size);
    uint32_t crc = crc_add(UINT32_MAX, names_and_partition, sizeof names_and_partition);
    base91_number(~crc_add(crc, data, size), text + text_size, CHECKSUM_SIZE);
    const char *why = try_text(&place, text, text_size + CHECKSUM_SIZE);
    /* Or this target would stop at the checksum, and test little. */
    REQUIRE(place.offset < 0 || !strstr(why, "another offset"));
    free(text);
    return 0;
}
