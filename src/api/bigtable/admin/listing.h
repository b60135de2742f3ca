/* listing.h: the tables or resources under a name, in order and in pages. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_LISTING_H
#define ROWBOAT_API_BIGTABLE_ADMIN_LISTING_H

#include "api/bigtable/admin/task.h"

/* Walks the names of one kind that start with a prefix. */
struct listing {
    const struct task *task;
    enum name_kind kind;
    struct bytes prefix;
    struct name name; /* The current one, borrowed from the catalog. */
};

/* Of the children of `parent`. */
struct listing listing_of_children(const struct task *task, enum name_kind kind,
                                   struct bytes parent);

/* Of the app profiles of a project, or the views of an instance. `middle` is the kind between. */
struct listing listing_of_grandchildren(const struct task *task, enum name_kind kind,
                                        enum name_kind middle, struct bytes grandparent);

bool listing_next(struct listing *listing);

/* Fails with INVALID_ARGUMENT if an instance has no room for one more of what is listed. */
bool listing_check_room(struct listing listing, size_t limit, const char *plural,
                        struct status *status);

struct page {
    struct name *names; /* In the task's arena. */
    size_t count;
    ProtobufCBinaryData next_token; /* Empty on the last page. */
};

/* A `size` of 0 asks for the largest page. Fails with INVALID_ARGUMENT if it is negative, or if the
 * token is not from this listing. */
bool listing_take_page(struct listing listing, int32_t size, ProtobufCBinaryData token,
                       struct page *page, struct status *status);

#endif
