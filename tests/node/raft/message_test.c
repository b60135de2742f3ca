#include "node/raft/message.h"

#include "tests/node/raft/script.h"
#include "tests/support/test.h"

static struct buffer encode(const struct message *message)
{
    struct buffer head = {0};
    struct buffer whole = {0};
    struct bytes parts[MESSAGE_MAX_PARTS];
    size_t count = message_encode(message, &head, parts);
    buffer_append_all(&whole, parts, count);
    buffer_free(&head);
    return whole;
}

static bool decodes(struct bytes input)
{
    struct message message;
    struct entry entries[MESSAGE_MAX_ENTRIES];
    return message_decode(input, &message, entries);
}

static bool is_accepted(struct message message)
{
    struct buffer encoded = encode(&message);
    bool accepted = decodes(buffer_bytes(&encoded));
    buffer_free(&encoded);
    return accepted;
}

static struct message append_of(const struct entry *entries, size_t count)
{
    return (struct message){.type = MESSAGE_APPEND,
                            .term = 5,
                            .index = 300,
                            .log_term = 3,
                            .commit_index = 7,
                            .entries = entries,
                            .entry_count = count};
}

static bool accepts_entry(uint64_t term, enum entry_type type, struct bytes payload)
{
    return is_accepted(append_of(&(struct entry){term, type, payload}, 1));
}

TEST(message, an_append_has_a_fixed_encoding)
{
    struct entry entries[] = {{3, ENTRY_COMMAND, LITERAL("row")}, {5, ENTRY_BARRIER, BYTES_EMPTY}};
    struct message message = append_of(entries, 2);
    struct buffer encoded = encode(&message);
    CHECK_BYTES(buffer_bytes(&encoded), LITERAL("\1\1\0\0\5\xac\2\3\7\0\0\0\2\3\1\3\5\2\0row"));

    struct entry decoded[MESSAGE_MAX_ENTRIES];
    cr_assert(message_decode(buffer_bytes(&encoded), &message, decoded));
    cr_assert(message.index == 300 && message.entry_count == 2 && decoded[1].term == 5);
    CHECK_BYTES(decoded[0].payload, LITERAL("row"));
    buffer_free(&encoded);
}

TEST(message, a_wrong_length_or_version_is_refused)
{
    struct entry entry = command_in_term(4);
    struct message message = append_of(&entry, 1);
    struct buffer encoded = encode(&message);
    size_t size = encoded.size;
    buffer_put_byte(&encoded, 0);
    for (size_t length = 0; length <= encoded.size; length++) {
        CHECK(decodes(bytes_of(encoded.data, length)) == (length == size), "%zu bytes", length);
    }
    encoded.data[0]++;
    cr_assert(!decodes(bytes_of(encoded.data, size)));
    buffer_free(&encoded);
}

TEST(message, impossible_entries_are_refused)
{
    cr_assert(accepts_entry(3, ENTRY_COMMAND, BYTES_EMPTY));
    cr_assert(!accepts_entry(0, ENTRY_COMMAND, BYTES_EMPTY));
    cr_assert(!accepts_entry(2, ENTRY_COMMAND, BYTES_EMPTY));
    cr_assert(!accepts_entry(6, ENTRY_COMMAND, BYTES_EMPTY));
    cr_assert(!accepts_entry(3, 0, BYTES_EMPTY));
    cr_assert(!accepts_entry(3, ENTRY_CHANGE + 1, BYTES_EMPTY));
    cr_assert(!accepts_entry(3, ENTRY_BARRIER, LITERAL("x")));
}

TEST(message, impossible_memberships_are_refused)
{
    cr_assert(accepts_entry(3, ENTRY_CHANGE, LITERAL("\2\1\1\2\0")));
    struct bytes refused[] = {
        BYTES_EMPTY,           LITERAL("\0"),         LITERAL("\1\0\1"), LITERAL("\1\1\0"),
        LITERAL("\2\1\1\1\1"), LITERAL("\2\2\1\1\1"), LITERAL("\2\1\1"), LITERAL("\1\1\1\1"),
    };
    for (size_t index = 0; index < COUNT_OF(refused); index++) {
        CHECK(!accepts_entry(3, ENTRY_CHANGE, refused[index]), "case %zu", index);
    }
}

TEST(message, fields_must_suit_the_type)
{
    struct membership members = membership_from_roles("vv");
    cr_assert(is_accepted(
        (struct message){.type = MESSAGE_MARKER, .term = 2, .marker = {4, 2, 1, members}}));
    struct message refused[] = {
        {.type = 0, .term = 1},
        {.type = MESSAGE_APPEND},
        {.type = MESSAGE_APPEND, .term = 1, .index = 1},
        {.type = MESSAGE_APPEND, .term = 1, .log_term = 1},
        {.type = MESSAGE_APPEND, .term = UINT64_MAX},
        {.type = MESSAGE_VOTE, .term = 1, .index = 1, .log_term = 2},
        {.type = MESSAGE_VOTE_RESULT, .term = 1, .libraft_version = 1},
        {.type = MESSAGE_MARKER, .term = 2},
        {.type = MESSAGE_MARKER, .term = 2, .marker = {4, 0, 1, members}},
        {.type = MESSAGE_MARKER, .term = 2, .marker = {4, 3, 1, members}},
        {.type = MESSAGE_MARKER, .term = 2, .marker = {4, 2, 5, members}},
        {.type = MESSAGE_READ_RESULT, .term = 1},
    };
    for (size_t index = 0; index < COUNT_OF(refused); index++) {
        CHECK(!is_accepted(refused[index]), "case %zu", index);
    }
}
