/* ports.h: consecutive loopback ports that stay a test's own while its servers come and go. */
#ifndef ROWBOAT_TESTS_SUPPORT_PORTS_H
#define ROWBOAT_TESTS_SUPPORT_PORTS_H

enum {
    PORTS_PER_BLOCK = 127
};

struct ports {
    int first;
    int claim; /* A listening socket that tells other tests that the block is taken. */
};

struct ports ports_reserve(void);
void ports_release(struct ports ports);

/* A socket that listens on the loopback port, or -1 if the port is in use. */
int ports_listen(int port);

#endif
