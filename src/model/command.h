/* command.h: writes as clients ask for them, whatever the protocol.
 *
 * The API checks a command's form: sizes, counts and timestamps. What depends on the schema or the
 * data is checked when the command is executed, at its place in the Raft log. */
#ifndef ROWBOAT_MODEL_COMMAND_H
#define ROWBOAT_MODEL_COMMAND_H

#include "model/filter.h"
#include "model/typed_write.h"

#define SERVER_TIMESTAMP INT64_C(-1)
#define MAX_VALUE_SIZE (100 * MIB)

/* The numbers are stored and sent. Each kind but DELETE_ROW names a family. */
enum mutation_kind {
    MUTATION_SET_CELL = 0,      /* qualifier, timestamp or SERVER_TIMESTAMP, value */
    MUTATION_DELETE_CELLS = 1,  /* qualifier, from timestamp to end_timestamp */
    MUTATION_DELETE_FAMILY = 2, /* no arguments */
    MUTATION_DELETE_ROW = 3,    /* no arguments */
    MUTATION_ADD_INTEGER = 4,   /* qualifier, timestamp, value of 8 big-endian bytes */
    MUTATION_ADD_BYTES = 5,     /* qualifier, timestamp, value */
    MUTATION_MERGE_STATE = 6,   /* qualifier, timestamp, value */
    MUTATION_MERGE_NOTHING = 7, /* Only checks that the family is an aggregate. */
    MUTATION_APPEND = 8,        /* qualifier, value; in READ_MODIFY_WRITE alone */
    MUTATION_INCREMENT = 9,     /* qualifier, value of 8 big-endian bytes; also in TYPED_WRITE */
    MUTATION_LAST = MUTATION_INCREMENT,
};

struct mutation {
    enum mutation_kind kind;
    struct bytes family; /* Its name. */
    struct bytes qualifier;
    int64_t timestamp;
    int64_t end_timestamp; /* Exclusive; 0 for no end. */
    struct bytes value;
};

struct mutation_list {
    const struct mutation *mutations;
    size_t count;
};

/* Mutations that apply to one row in order, all or none. */
struct row_write {
    struct bytes key;
    struct mutation_list list;
    /* If not empty, a second write to the row with this token within 15 minutes does nothing. */
    struct bytes idempotency_token;
};

/* The numbers are stored and sent. */
enum command_kind {
    /* Each row succeeds or fails alone. Read the result with command_next_row_failure(). */
    COMMAND_MUTATE_ROWS = 0,
    /* One row, whose list applies if `predicate` yields a cell; otherwise `false_list` does. The
     * result is one byte, 1 if it did. */
    COMMAND_CHECK_AND_MUTATE = 1,
    /* One row of appends and increments. Read the result with command_next_result_cell(). */
    COMMAND_READ_MODIFY_WRITE = 2,
    /* Rows of a typed table, each with its `terms`. Read the result with row_outcome_next(). */
    COMMAND_TYPED_WRITE = 3,
    COMMAND_LAST = COMMAND_TYPED_WRITE,
};

/* Plain data, which borrows everything. */
struct command {
    enum command_kind kind;
    uint32_t table_id;
    const struct row_write *rows;
    size_t row_count;
    const struct filter *predicate; /* Must compile. */
    struct mutation_list false_list;
    const struct row_terms *terms;
    /* Whether one row's failure fails them all. No row may then depend on an earlier one. */
    bool is_atomic;
};

void command_encode(const struct command *command, struct buffer *output);

/* Arrays go in `arena`; bytes are borrowed from the input. Returns false if the input is bad. */
bool command_decode(struct bytes encoded, struct arena *arena, struct command *command);

/* The rows that failed, by rising index. An empty result means that all succeeded. */
void command_put_row_failure(struct buffer *result, size_t index, const struct status *failure);
bool command_next_row_failure(struct reader *result, size_t *index, struct status *failure);

/* The new cell of each modified column, in read order. Sets family, qualifier, timestamp and value,
 * borrowing from the result. */
void command_put_result_cell(struct buffer *result, const struct cell *cell);
bool command_next_result_cell(struct reader *result, struct cell *cell);

#endif
