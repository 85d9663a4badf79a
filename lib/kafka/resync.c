#include "kafka/resync.h"

#include <sys/socket.h>

void resync_sent(const struct resync *resync, int socket) {
    if (!resync->response_lost || shutdown(socket, SHUT_RDWR) != 0)
        return;
    /* The response may be here already. If the lost one began a new epoch, this one would tell the
     * member that it is fenced. */
    char unread[512];
    while (recv(socket, unread, sizeof unread, MSG_DONTWAIT) > 0)
        continue;
}

void resync_failed(struct resync *resync, rd_kafka_resp_err_t error) {
    /* One that timed out in the queue was never sent, and changes nothing. */
    if (error != RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE)
        resync->response_lost = error == RD_KAFKA_RESP_ERR__TIMED_OUT;
}
