/* command.c: the encoding of commands and their results.
 *
 *   command    format version, kind, table id, row count, rows; then for CHECK_AND_MUTATE the
 *              predicate and the false list, or for TYPED_WRITE is_atomic and each row's terms
 *   row        key, idempotency token, list
 *   list       count, mutations
 *   mutation   kind, then those of family, qualifier, timestamp, end and value that the kind has
 *
 * Numbers are varints. Timestamps are stored plus one, so that SERVER_TIMESTAMP takes one byte.
 * The message that holds a result carries its version. */
#include "model/command.h"

enum {
    COMMAND_FORMAT_VERSION = 1
};

enum mutation_field {
    HAS_FAMILY = 1 << 0,
    HAS_QUALIFIER = 1 << 1,
    HAS_TIMESTAMP = 1 << 2,
    HAS_END = 1 << 3,
    HAS_VALUE = 1 << 4,
    HAS_COLUMN = HAS_FAMILY | HAS_QUALIFIER,
    HAS_CELL = HAS_COLUMN | HAS_TIMESTAMP | HAS_VALUE,
};

static const uint8_t MUTATION_FIELDS[MUTATION_LAST + 1] = {
    [MUTATION_SET_CELL] = HAS_CELL,
    [MUTATION_DELETE_CELLS] = HAS_COLUMN | HAS_TIMESTAMP | HAS_END,
    [MUTATION_DELETE_FAMILY] = HAS_FAMILY,
    [MUTATION_DELETE_ROW] = 0,
    [MUTATION_ADD_INTEGER] = HAS_CELL,
    [MUTATION_ADD_BYTES] = HAS_CELL,
    [MUTATION_MERGE_STATE] = HAS_CELL,
    [MUTATION_MERGE_NOTHING] = HAS_FAMILY,
    [MUTATION_APPEND] = HAS_COLUMN | HAS_VALUE,
    [MUTATION_INCREMENT] = HAS_COLUMN | HAS_VALUE,
};

static void put_timestamp(struct buffer *output, int64_t timestamp)
{
    buffer_put_varint(output, (uint64_t)timestamp + 1);
}

static int64_t read_timestamp(struct reader *reader)
{
    return (int64_t)(reader_varint(reader) - 1);
}

static void encode_mutation(const struct mutation *mutation, struct buffer *output)
{
    unsigned fields = MUTATION_FIELDS[mutation->kind];
    buffer_put_varint(output, mutation->kind);
    if (fields & HAS_FAMILY) {
        buffer_put_bytes(output, mutation->family);
    }
    if (fields & HAS_QUALIFIER) {
        buffer_put_bytes(output, mutation->qualifier);
    }
    if (fields & HAS_TIMESTAMP) {
        put_timestamp(output, mutation->timestamp);
    }
    if (fields & HAS_END) {
        put_timestamp(output, mutation->end_timestamp);
    }
    if (fields & HAS_VALUE) {
        buffer_put_bytes(output, mutation->value);
    }
}

static void encode_list(struct mutation_list list, struct buffer *output)
{
    buffer_put_varint(output, list.count);
    for (size_t index = 0; index < list.count; index++) {
        encode_mutation(&list.mutations[index], output);
    }
}

void command_encode(const struct command *command, struct buffer *output)
{
    buffer_put_varint(output, COMMAND_FORMAT_VERSION);
    buffer_put_varint(output, command->kind);
    buffer_put_varint(output, command->table_id);
    buffer_put_varint(output, command->row_count);
    for (size_t index = 0; index < command->row_count; index++) {
        const struct row_write *row = &command->rows[index];
        buffer_put_bytes(output, row->key);
        buffer_put_bytes(output, row->idempotency_token);
        encode_list(row->list, output);
    }
    if (command->kind == COMMAND_CHECK_AND_MUTATE) {
        filter_encode(command->predicate, output);
        encode_list(command->false_list, output);
    } else if (command->kind == COMMAND_TYPED_WRITE) {
        buffer_put_varint(output, command->is_atomic);
        for (size_t index = 0; index < command->row_count; index++) {
            row_terms_encode(&command->terms[index], output);
        }
    }
}

static bool takes_integer(enum mutation_kind kind)
{
    return kind == MUTATION_ADD_INTEGER || kind == MUTATION_INCREMENT;
}

static void decode_mutation(struct reader *reader, struct mutation *mutation)
{
    mutation->kind = (enum mutation_kind)reader_bounded(reader, MUTATION_LAST);
    unsigned fields = MUTATION_FIELDS[mutation->kind];
    mutation->family = fields & HAS_FAMILY ? reader_bytes(reader) : BYTES_EMPTY;
    mutation->qualifier = fields & HAS_QUALIFIER ? reader_bytes(reader) : BYTES_EMPTY;
    mutation->timestamp = fields & HAS_TIMESTAMP ? read_timestamp(reader) : 0;
    mutation->end_timestamp = fields & HAS_END ? read_timestamp(reader) : 0;
    mutation->value = fields & HAS_VALUE ? reader_bytes(reader) : BYTES_EMPTY;
    if (takes_integer(mutation->kind) && mutation->value.size != sizeof(int64_t)) {
        reader_fail(reader);
    }
}

static bool may_hold(enum command_kind command, enum mutation_kind mutation)
{
    if (command == COMMAND_TYPED_WRITE) {
        return mutation != MUTATION_APPEND;
    }
    bool reads_before_writing = mutation == MUTATION_APPEND || mutation == MUTATION_INCREMENT;
    return reads_before_writing == (command == COMMAND_READ_MODIFY_WRITE);
}

static struct mutation_list decode_list(struct reader *reader, struct arena *arena,
                                        enum command_kind kind)
{
    size_t count = reader_count(reader);
    struct mutation *mutations = arena_allocate(arena, count * sizeof *mutations);
    for (size_t index = 0; index < count && !reader->failed; index++) {
        decode_mutation(reader, &mutations[index]);
        if (!may_hold(kind, mutations[index].kind)) {
            reader_fail(reader);
        }
    }
    return (struct mutation_list){mutations, count};
}

static void decode_rows(struct reader *reader, struct arena *arena, struct command *command)
{
    size_t count = reader_count(reader);
    if (command->kind != COMMAND_MUTATE_ROWS && command->kind != COMMAND_TYPED_WRITE &&
        count != 1) {
        reader_fail(reader);
    }
    struct row_write *rows = arena_allocate(arena, count * sizeof *rows);
    for (size_t index = 0; index < count && !reader->failed; index++) {
        rows[index].key = reader_bytes(reader);
        rows[index].idempotency_token = reader_bytes(reader);
        rows[index].list = decode_list(reader, arena, command->kind);
    }
    command->rows = rows;
    command->row_count = count;
}

static void decode_terms(struct reader *reader, struct arena *arena, struct command *command)
{
    command->is_atomic = reader_varint(reader) != 0;
    struct row_terms *terms = arena_allocate(arena, command->row_count * sizeof *terms);
    for (size_t index = 0; index < command->row_count && !reader->failed; index++) {
        terms[index] = row_terms_decode(reader, command->rows[index].key.size, arena);
    }
    command->terms = terms;
}

bool command_decode(struct bytes encoded, struct arena *arena, struct command *command)
{
    struct reader reader = reader_of(encoded);
    if (reader_varint(&reader) != COMMAND_FORMAT_VERSION) {
        return false;
    }
    *command = (struct command){.kind = (enum command_kind)reader_bounded(&reader, COMMAND_LAST)};
    command->table_id = (uint32_t)reader_bounded(&reader, UINT32_MAX);
    decode_rows(&reader, arena, command);
    if (command->kind == COMMAND_CHECK_AND_MUTATE) {
        command->predicate = filter_decode(&reader, arena);
        command->false_list = decode_list(&reader, arena, command->kind);
    } else if (command->kind == COMMAND_TYPED_WRITE) {
        decode_terms(&reader, arena, command);
    }
    return reader_finished(&reader);
}

void command_put_row_failure(struct buffer *result, size_t index, const struct status *failure)
{
    buffer_put_varint(result, index);
    buffer_put_varint(result, failure->code);
    buffer_put_bytes(result, bytes_of_string(failure->message));
}

bool command_next_row_failure(struct reader *result, size_t *index, struct status *failure)
{
    if (!reader_has_more(result)) {
        return false;
    }
    *index = reader_varint(result);
    failure->code = (enum status_code)reader_bounded(result, STATUS_UNAUTHENTICATED);
    struct bytes message = reader_take(result, reader_bounded(result, sizeof failure->message - 1));
    bytes_copy_to(failure->message, message);
    failure->message[message.size] = '\0';
    return !result->failed;
}

void command_put_result_cell(struct buffer *result, const struct cell *cell)
{
    buffer_put_bytes(result, cell->family);
    buffer_put_bytes(result, cell->qualifier);
    put_timestamp(result, cell->timestamp);
    buffer_put_bytes(result, cell->value);
}

bool command_next_result_cell(struct reader *result, struct cell *cell)
{
    if (!reader_has_more(result)) {
        return false;
    }
    *cell = (struct cell){.family = reader_bytes(result)};
    cell->qualifier = reader_bytes(result);
    cell->timestamp = read_timestamp(result);
    cell->value = reader_bytes(result);
    return !result->failed;
}
