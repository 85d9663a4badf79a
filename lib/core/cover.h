/* Chooses what the next commit of a ledger covers, when not all may fit in a checkpoint. */
#ifndef ACKLINE_CORE_COVER_H
#define ACKLINE_CORE_COVER_H

#include "core/ledger.h"

struct cover {
    int64_t frontier;
    int64_t cut;        /* records newly settled from here on did not fit; INT64_MAX if all did */
    bool floor_changed; /* the checkpoint is not the one before */
};

/* Makes the ledger's floor the checkpoint to send, of at most `limit` characters: all that it held
 * before, and the lowest new offsets that fit. Only a lowered limit makes it hold less. The records
 * covered become `carried`. False, with nothing changed, when out of memory. */
bool cover_ledger(struct ledger *ledger, size_t limit, struct cover *cover);

#endif
