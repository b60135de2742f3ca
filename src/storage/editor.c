#include "storage/editor.h"

#include "storage/keys.h"

void editor_init(struct editor *editor, struct database *database, enum level level)
{
    *editor = (struct editor){
        .database = database, .level = level, .packer = {.database = database, .level = level}};
}

void editor_free(struct editor *editor)
{
    block_free(&editor->block);
    buffer_free(&editor->next_block_key);
    buffer_free(&editor->stop);
    packer_free(&editor->packer);
}

static void keep_until(struct editor *editor, size_t end)
{
    for (; editor->index < end; editor->index++) {
        struct segment segment = block_segment(&editor->block, editor->index);
        packer_add(&editor->packer, &segment);
    }
}

/* Keeps the rest of this block and enters the one in which `key` belongs. Neighbouring blocks are
 * packed as one run, which leaves them full. */
static void enter_block(struct editor *editor, struct bytes key)
{
    keep_until(editor, editor->block.count);
    editor->index = 0;
    editor->block.count = 0;
    uint64_t id = block_find_home(editor->database, editor->level, key);
    if (id != 0) {
        block_load(&editor->block, editor->database, editor->level, id);
    }
    if (editor->block.count == 0) {
        editor->next_block_key.size = 0;
        return;
    }
    struct bytes first_key = block_key(&editor->block, 0);
    if (!bytes_equal(first_key, editor_next_block_key(editor))) {
        packer_end_run(&editor->packer);
    }
    editor->entered_count++;
    packer_replace(&editor->packer, id);
    bool has_next = block_find(editor->database, editor->level, BLOCK_AFTER, first_key) != 0;
    buffer_assign(&editor->next_block_key,
                  has_next ? database_blob(editor->database, 1) : BYTES_EMPTY);
}

static void move_to_block(struct editor *editor, struct bytes key)
{
    while (!key_is_before(key, editor_next_block_key(editor))) {
        keep_until(editor, editor->block.count);
        enter_block(editor,
                    packer_wants_more(&editor->packer) ? editor_next_block_key(editor) : key);
    }
}

void editor_seek(struct editor *editor, struct bytes key)
{
    if (!editor->started) {
        editor->started = true;
        enter_block(editor, key);
    }
    move_to_block(editor, key);
    keep_until(editor, block_count_before(&editor->block, editor->index, key));
}

static void skip_settled_blocks(struct editor *editor, struct bytes position)
{
    /* The plus keeps SQLite from using the index on `due`. */
    const char *sql = LEVEL_TEXT(editor->level, "SELECT key FROM ",
                                 " WHERE key >= ? AND key < ? AND +due > x'' ORDER BY key");
    bool found = QUERY(editor->database, sql, BLOB(editor_next_block_key(editor)), BLOB(position));
    buffer_assign(&editor->stop, found ? database_blob(editor->database, 0) : position);
    move_to_block(editor, buffer_bytes(&editor->stop));
}

static struct bytes key_at(const struct editor *editor, size_t index)
{
    return index < editor->block.count ? block_key(&editor->block, index)
                                       : editor_next_block_key(editor);
}

void editor_skip_settled(struct editor *editor, struct bytes position)
{
    for (;;) {
        if (editor->index == editor->block.count) {
            skip_settled_blocks(editor, position);
        }
        if (editor_peek(editor).unsettled_stamp != 0 ||
            key_is_before(position, key_at(editor, editor->index + 1))) {
            return;
        }
        keep_until(editor, editor->index + 1);
    }
}

struct bytes editor_next_key(const struct editor *editor)
{
    return key_at(editor, editor->index);
}

struct bytes editor_next_block_key(const struct editor *editor)
{
    return buffer_bytes(&editor->next_block_key);
}

struct segment editor_peek(struct editor *editor)
{
    if (editor->index == editor->block.count) {
        enter_block(editor, editor_next_block_key(editor));
    }
    /* The block is empty only if the database has failed. */
    return editor->block.count > 0 ? block_segment(&editor->block, editor->index)
                                   : (struct segment){0};
}

struct segment editor_take(struct editor *editor)
{
    struct segment segment = editor_peek(editor);
    editor->index = MIN(editor->index + 1, editor->block.count);
    return segment;
}

void editor_put(struct editor *editor, const struct segment *segment)
{
    packer_add(&editor->packer, segment);
}

void editor_finish(struct editor *editor)
{
    keep_until(editor, editor->block.count);
    if (packer_wants_more(&editor->packer) && editor->next_block_key.size > 0) {
        enter_block(editor, editor_next_block_key(editor));
        keep_until(editor, editor->block.count);
    }
    packer_end_run(&editor->packer);
    editor->next_block_key.size = 0;
    editor->started = false;
}
