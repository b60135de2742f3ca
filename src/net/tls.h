/* tls.h: a node's certificates, and the TLS of one connection as bytes in and bytes out. */
#ifndef ROWBOAT_NET_TLS_H
#define ROWBOAT_NET_TLS_H

#include "base/buffer.h"
#include "base/status.h"

struct tls;
struct tls_session;

/* Paths of PEM files. */
struct tls_files {
    const char *node_name; /* The certificate's common name must be this. */
    const char *authority; /* May hold several certificates, while one replaces another. */
    const char *certificate;
    const char *key;
};

/* Borrows the strings. Fails with INVALID_ARGUMENT unless peers would accept the certificate and
 * the key is private to its owner. Close it after everything that uses it. */
bool tls_open(const struct tls_files *files, struct tls **tls_out, struct status *status);
void tls_close(struct tls *tls);

/* Reads the files again, for new sessions. A failure changes nothing. */
bool tls_reload(struct tls *tls, struct status *status);

/* Whole days until the certificate in use expires. */
int tls_days_left(const struct tls *tls);

enum tls_service {
    TLS_FOR_GRPC,
    TLS_FOR_HTTP,
    TLS_FOR_PEERS, /* The client must show a certificate from the authority too. */
};

struct tls_session *tls_session_accept(struct tls *tls, enum tls_service service);

/* The handshake fails unless the other end is the node of that name. */
struct tls_session *tls_session_dial(struct tls *tls, const char *node_name);
void tls_session_free(struct tls_session *session);

/* Whether the handshake is over and the other end has proved to be that node. */
bool tls_session_is_with(const struct tls_session *session, const char *node_name);

/* Takes bytes from the socket. Even after a failure, which may be the other end's goodbye, *plain
 * holds what came before it. It is valid until any session of the same `tls` is next called. */
bool tls_session_open(struct tls_session *session, struct bytes sealed, struct bytes *plain,
                      struct status *status);

/* Takes some of *plain for the socket, or none during the handshake. */
bool tls_session_seal(struct tls_session *session, struct bytes *plain, struct status *status);

/* Adds a goodbye to the output. */
void tls_session_end(struct tls_session *session);

/* What is ready for the socket. The caller empties it. */
struct buffer *tls_session_output(struct tls_session *session);

#endif
