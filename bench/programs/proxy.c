/* Puts a round trip between clients and a broker on loopback.
 *
 * Requests are held for the whole round trip and responses not at all. A client cannot tell that
 * from half each way, and it lets the responses, which are nearly all of the bytes, pass through
 * the kernel without being copied. So the proxy takes little from the cores that it shares. */
#include "common.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PIECE_BYTES = 16 << 10, MOST_PIECES = 256, PIPE_BYTES = 1 << 20 };

/* What one read gave. */
struct piece {
    int64_t due_ns;
    size_t size;
    char bytes[PIECE_BYTES];
};

struct connection {
    int client, broker;
    int64_t delay_ns;
    size_t read, sent; /* counts of pieces */
    struct piece ring[MOST_PIECES];
};

static void *pass_responses(void *context) {
    const struct connection *connection = context;
    int ends[2];
    if (pipe(ends))
        die("cannot make a pipe: %s", strerror(errno));
    (void)fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    for (ssize_t moved = 1, left = 0; moved > 0;) {
        moved = left ? splice(ends[0], NULL, connection->client, NULL, (size_t)left, 0)
                     : splice(connection->broker, NULL, ends[1], NULL, PIPE_BYTES, 0);
        left = left ? left - moved : moved;
    }
    shutdown(connection->client, SHUT_RDWR);
    close(ends[0]);
    close(ends[1]);
    return NULL;
}

/* False once the client has closed. */
static bool receive(struct connection *connection) {
    struct piece *piece = &connection->ring[connection->read % MOST_PIECES];
    piece->due_ns = now_ns() + connection->delay_ns;
    ssize_t got = read(connection->client, piece->bytes, sizeof piece->bytes);
    if (got <= 0)
        return false;
    piece->size = (size_t)got;
    connection->read++;
    return true;
}

static void delay_requests(struct connection *connection) {
    for (bool open = true; open || connection->sent < connection->read;) {
        size_t held = connection->read - connection->sent;
        const struct piece *oldest = &connection->ring[connection->sent % MOST_PIECES];
        int64_t wait_ns = oldest->due_ns - now_ns();
        if (held && wait_ns <= 0) {
            if (write(connection->broker, oldest->bytes, oldest->size) != (ssize_t)oldest->size)
                return;
            connection->sent++;
            continue;
        }
        struct pollfd client = {open && held < MOST_PIECES ? connection->client : -1, POLLIN, 0};
        struct timespec wait = timespec_of(wait_ns);
        if (ppoll(&client, 1, held ? &wait : NULL, NULL) > 0)
            open = receive(connection);
    }
}

static void *serve(void *context) {
    struct connection *connection = context;
    pthread_t responses;
    if (pthread_create(&responses, NULL, pass_responses, connection))
        die("cannot start a thread");

    /* Timers to the microsecond and, where we may have it, no queueing for a core. */
    (void)prctl(PR_SET_TIMERSLACK, 1UL);
    (void)pthread_setschedparam(pthread_self(), SCHED_FIFO,
                                &(struct sched_param){.sched_priority = 1});
    delay_requests(connection);

    shutdown(connection->broker, SHUT_RDWR);
    pthread_join(responses, NULL);
    close(connection->client);
    close(connection->broker);
    free(connection);
    return NULL;
}

/* Listens or connects. Accepted sockets inherit TCP_NODELAY. */
static int loopback_socket(int64_t port, bool listens) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const struct sockaddr *place = (const struct sockaddr *)&address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
        (listens ? bind(fd, place, sizeof address) || listen(fd, SOMAXCONN)
                 : connect(fd, place, sizeof address)))
        die("port %d: %s", (int)port, strerror(errno));
    return fd;
}

int main(int argc, char **argv) {
    if (argc != 4)
        die("usage: PORT BROKER_PORT ROUND_TRIP_US");
    int64_t broker_port = number(argv[2]);
    int64_t delay_ns = number(argv[3]) * NANOS_PER_MICRO;
    int listener = loopback_socket(number(argv[1]), true);
    (void)signal(SIGPIPE, SIG_IGN);
    puts("listening");
    fflush(stdout);

    for (int client; (client = accept(listener, NULL, NULL)) >= 0;) {
        struct connection *connection = allocate(1, sizeof *connection);
        connection->client = client;
        connection->broker = loopback_socket(broker_port, false);
        connection->delay_ns = delay_ns;
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, connection))
            die("cannot start a thread");
        pthread_detach(thread);
    }
    die("cannot accept: %s", strerror(errno));
}
