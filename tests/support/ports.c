#include "tests/support/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/test.h"

/* Below the ports of the Python tests, and those that the kernel gives to outgoing connections. */
enum {
    LOWEST_PORT = 10240,
    BLOCK_COUNT = 80,
};

int ports_listen(int port)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK(listener >= 0, "cannot open a socket");
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 1) != 0) {
        close(listener);
        return -1;
    }
    return listener;
}

static bool are_free(int first)
{
    for (int port = first; port < first + PORTS_PER_BLOCK; port++) {
        int listener = ports_listen(port);
        if (listener < 0) {
            return false;
        }
        close(listener);
    }
    return true;
}

struct ports ports_reserve(void)
{
    for (int attempt = 0;; attempt++) {
        CHECK(attempt < BLOCK_COUNT, "no block of loopback ports is free");
        int start = LOWEST_PORT + (getpid() + attempt) % BLOCK_COUNT * (1 + PORTS_PER_BLOCK);
        struct ports ports = {.first = start + 1, .claim = ports_listen(start)};
        if (ports.claim < 0) {
            continue;
        }
        if (are_free(ports.first)) {
            return ports;
        }
        ports_release(ports);
    }
}

void ports_release(struct ports ports)
{
    close(ports.claim);
}
