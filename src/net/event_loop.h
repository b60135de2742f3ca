/* event_loop.h: the real runtime: a libuv loop, the system's clocks and a thread for each lane. */
#ifndef ROWBOAT_NET_EVENT_LOOP_H
#define ROWBOAT_NET_EVENT_LOOP_H

#include <uv.h>

#include "base/runtime.h"

struct event_loop;

/* Also makes the process ignore SIGPIPE, so that a broken connection is only an error. */
struct event_loop *event_loop_create(struct logger logger);

/* Both live as long as the loop. */
struct runtime *event_loop_runtime(struct event_loop *loop);
uv_loop_t *event_loop_uv(struct event_loop *loop);

/* Room for one read, shared by all sockets: input is handled before the next read begins. */
uv_buf_t event_loop_read_buffer(struct event_loop *loop);

/* Has the loop and LANE_LOG trade processor time for latency, as vigil.h describes. Call it before
 * submitting any job. */
void event_loop_be_vigilant(struct event_loop *loop);

/* Runs until event_loop_stop(). May be called again. */
void event_loop_run(struct event_loop *loop);
void event_loop_stop(struct event_loop *loop);

/* Waits for running jobs and drops the rest. Call it before destroying anything that owns jobs. */
void event_loop_stop_lanes(struct event_loop *loop);

/* Call it last: it lets the handles that others have closed finish closing. */
void event_loop_destroy(struct event_loop *loop);

#endif
