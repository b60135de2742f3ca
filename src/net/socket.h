/* socket.h: getting TCP sockets, by listening or by dialling. */
#ifndef ROWBOAT_NET_SOCKET_H
#define ROWBOAT_NET_SOCKET_H

#include "base/address.h"
#include "net/event_loop.h"

struct listener;
struct dialer;

/* Closes and frees a socket from either source. Its `data` is NULL in any late callback. */
void socket_close(uv_tcp_t *socket);

/* Takes over one end of a socket pair. */
uv_tcp_t *socket_adopt(struct event_loop *loop, int descriptor);

/* Owns `socket`. */
typedef void listener_callback(void *context, uv_tcp_t *socket);

/* Listens on every address that HOST:PORT names. Unless the caller will make its connections
 * `secure`, all of them must be loopback addresses. */
bool listener_open(struct event_loop *loop, const char *address, bool secure,
                   listener_callback *accepted, void *context, struct listener **listener_out,
                   struct status *status);
void listener_close(struct listener *listener);

/* Owns `socket`, which is NULL if `error`, a libuv code, is set. The dialer is gone by then. */
typedef void dialer_callback(void *context, uv_tcp_t *socket, int error);

/* Resolves the host and tries its addresses in order. Returns NULL, and never calls back, if the
 * host cannot be a name. */
struct dialer *dialer_start(struct event_loop *loop, const struct address *address,
                            dialer_callback *done, void *context);
void dialer_cancel(struct dialer *dialer);

#endif
