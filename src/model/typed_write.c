/* typed_write.c: numbers are varints, and the command or message around them has the version.
 *
 *     terms     expectation, condition, skips_missing_row, generated_end
 *     outcome   0, the generated number, a count, then each counter's name, timestamp and value
 *               or 1, and a row failure as command.c writes it */
#include "model/typed_write.h"

#include "model/command.h"

void row_terms_encode(const struct row_terms *terms, struct buffer *output)
{
    buffer_put_varint(output, terms->expectation);
    typed_condition_encode(&terms->condition, output);
    buffer_put_varint(output, terms->skips_missing_row);
    buffer_put_varint(output, terms->generated_end);
}

struct row_terms row_terms_decode(struct reader *reader, size_t key_size, struct arena *arena)
{
    struct row_terms terms = {
        .expectation = (enum row_expectation)reader_bounded(reader, EXPECT_LAST),
    };
    terms.condition = typed_condition_decode(reader, arena);
    terms.skips_missing_row = reader_varint(reader) != 0;
    terms.generated_end = reader_bounded(reader, key_size);
    if (terms.generated_end != 0 && terms.generated_end < sizeof(uint64_t)) {
        reader_fail(reader);
    }
    return terms;
}

void row_outcome_put(struct buffer *result, const struct row_outcome *outcome)
{
    buffer_put_varint(result, 0);
    buffer_put_varint(result, (uint64_t)outcome->generated);
    buffer_put_varint(result, outcome->counters.count);
    for (size_t index = 0; index < outcome->counters.count; index++) {
        const struct typed_cell *counter = &outcome->counters.cells[index];
        buffer_put_bytes(result, counter->name);
        buffer_put_varint(result, (uint64_t)counter->timestamp);
        buffer_put_varint(result, (uint64_t)counter->value.integer);
    }
}

void row_outcome_put_failure(struct buffer *result, const struct status *failure)
{
    buffer_put_varint(result, 1);
    command_put_row_failure(result, 0, failure);
}

static struct typed_cells read_counters(struct reader *result, struct arena *arena)
{
    size_t count = reader_count(result);
    struct typed_cell *counters = ARENA_ARRAY(arena, struct typed_cell, count);
    for (size_t index = 0; index < count; index++) {
        counters[index].name = reader_bytes(result);
        counters[index].timestamp = (int64_t)reader_varint(result);
        counters[index].value = typed_integer((int64_t)reader_varint(result));
    }
    return (struct typed_cells){counters, count};
}

bool row_outcome_next(struct reader *result, struct arena *arena, struct row_outcome *outcome,
                      struct status *failure)
{
    size_t unused_index = 0;
    if (reader_varint(result) != 0 && command_next_row_failure(result, &unused_index, failure)) {
        return false;
    }
    outcome->generated = (int64_t)reader_varint(result);
    outcome->counters = read_counters(result, arena);
    return !result->failed || FAIL(failure, STATUS_UNKNOWN, "The result of a write is damaged");
}
