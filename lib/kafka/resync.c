#include "kafka/resync.h"

#include <sys/socket.h>

void resync_sent(const struct resync *resync, int socket) {
    if (resync->state != RESYNC_RESPONSE_LOST || shutdown(socket, SHUT_RDWR) != 0)
        return;
    /* The response may be here already. If the lost one began a new epoch, this one would tell the
     * member that it is fenced. */
    char unread[512];
    while (recv(socket, unread, sizeof unread, MSG_DONTWAIT) > 0)
        continue;
}

static void change(struct resync *resync, enum resync_state from, enum resync_state to) {
    atomic_compare_exchange_strong(&resync->state, &from, to);
}

/* With any other error, such as a timeout in the queue, the heartbeat was never sent. */
void resync_ended(struct resync *resync, rd_kafka_resp_err_t error) {
    if (error == RD_KAFKA_RESP_ERR__TIMED_OUT)
        change(resync, RESYNC_IN_STEP, RESYNC_RESPONSE_LOST);
    else if (error == RD_KAFKA_RESP_ERR__TRANSPORT)
        resync->state = RESYNC_ASKING;
    else if (!error)
        change(resync, RESYNC_ASKING, RESYNC_IN_STEP);
}
