#include "consistency/ledger.h"

#include "base/assert.h"

const struct account *ledger_find(const struct ledger *ledger, uint32_t cluster_id)
{
    for (size_t index = 0; index < ledger->count; index++) {
        if (ledger->accounts[index].cluster_id == cluster_id) {
            return &ledger->accounts[index];
        }
    }
    return NULL;
}

static struct account *find_to_change(struct ledger *ledger, uint32_t cluster_id)
{
    const struct account *account = ledger_find(ledger, cluster_id);
    return account == NULL ? NULL : &ledger->accounts[account - ledger->accounts];
}

bool ledger_is_member(const struct ledger *ledger, uint32_t cluster_id)
{
    const struct account *account = ledger_find(ledger, cluster_id);
    return account != NULL && account->standing == STANDING_MEMBER;
}

const struct progress *ledger_applied(const struct ledger *ledger)
{
    const struct account *own = ledger_find(ledger, ledger->own_id);
    ASSERT(own != NULL);
    return &own->seen;
}

bool ledger_covers(const struct ledger *ledger, const struct progress *progress,
                   const struct progress *other)
{
    for (size_t index = 0; index < ledger->count; index++) {
        uint32_t origin_id = ledger->accounts[index].cluster_id;
        if (progress_position(progress, origin_id) < progress_position(other, origin_id)) {
            return false;
        }
    }
    return true;
}

bool ledger_is_stable(const struct ledger *ledger, struct log_place place)
{
    const struct account *origin = ledger_find(ledger, place.origin_id);
    return origin != NULL && origin->stable_position >= place.position;
}

struct horizon ledger_horizon(const struct ledger *ledger)
{
    struct horizon horizon = {.count = ledger->count > 1 ? ledger->count : 0};
    for (size_t index = 0; index < horizon.count; index++) {
        horizon.origins[index].cluster_id = ledger->accounts[index].cluster_id;
        horizon.origins[index].stamp = ledger->accounts[index].stable_stamp;
    }
    return horizon;
}

/* Progress goes on naming a forgotten origin, since other clusters may have yet to learn how much
 * of it this one has. Only when there is no room for another does the oldest such name go. */
static void make_room_in_progress(struct ledger *ledger)
{
    const struct account *own = ledger_find(ledger, ledger->own_id);
    size_t name_count = ledger->count;
    uint32_t oldest_id = UINT32_MAX;
    for (size_t index = 0; own != NULL && index < own->seen.count; index++) {
        uint32_t origin_id = own->seen.places[index].origin_id;
        if (ledger_find(ledger, origin_id) == NULL) {
            name_count++;
            oldest_id = MIN(oldest_id, origin_id);
        }
    }
    for (size_t index = 0; name_count == MAX_ORIGINS && index < ledger->count; index++) {
        progress_forget(&ledger->accounts[index].seen, oldest_id);
    }
}

bool ledger_add(struct ledger *ledger, uint32_t cluster_id)
{
    if (ledger->count == MAX_ORIGINS) {
        return false;
    }
    make_room_in_progress(ledger);
    ledger->accounts[ledger->count++] = (struct account){.cluster_id = cluster_id};
    return true;
}

void ledger_inherit(struct ledger *ledger, uint32_t own_id)
{
    find_to_change(ledger, own_id)->seen = *ledger_applied(ledger);
    ledger->own_id = own_id;
}

void ledger_expel(struct ledger *ledger, uint32_t cluster_id, struct log_place expulsion)
{
    struct account *account = find_to_change(ledger, cluster_id);
    if (account == NULL || account->standing == STANDING_GONE) {
        return;
    }
    if (account->standing == STANDING_MEMBER ||
        expulsion.origin_id < account->expulsion.origin_id) {
        account->standing = STANDING_EXPELLED;
        account->expulsion = expulsion;
    }
}

void ledger_note_applied(struct ledger *ledger, struct log_place place)
{
    progress_raise(&find_to_change(ledger, ledger->own_id)->seen, place);
}

void ledger_note_seen(struct ledger *ledger, uint32_t cluster_id, const struct progress *seen)
{
    struct account *account = find_to_change(ledger, cluster_id);
    if (account == NULL || !ledger_covers(ledger, ledger_applied(ledger), seen)) {
        return;
    }
    for (size_t index = 0; index < seen->count; index++) {
        if (ledger_find(ledger, seen->places[index].origin_id) != NULL) {
            progress_raise(&account->seen, seen->places[index]);
        }
    }
}

/* How far all clusters of that standing, or a better one, have applied the origin's records. */
static uint64_t seen_by_all(const struct ledger *ledger, uint32_t origin_id, enum standing standing)
{
    uint64_t position = progress_position(ledger_applied(ledger), origin_id);
    for (size_t index = 0; index < ledger->count; index++) {
        const struct account *account = &ledger->accounts[index];
        if (account->standing <= standing) {
            position = MIN(position, progress_position(&account->seen, origin_id));
        }
    }
    return position;
}

/* Expelled clusters go together, because one may have relayed another's records. */
static bool members_know_of_expulsions(const struct ledger *ledger)
{
    for (size_t index = 0; index < ledger->count; index++) {
        const struct account *account = &ledger->accounts[index];
        struct log_place place = account->expulsion;
        if (account->standing == STANDING_EXPELLED &&
            seen_by_all(ledger, place.origin_id, STANDING_MEMBER) < place.position) {
            return false;
        }
    }
    return true;
}

static void finish_expulsions(struct ledger *ledger, const struct ledger_observer *observer)
{
    if (!ledger_is_member(ledger, ledger->own_id) || !members_know_of_expulsions(ledger)) {
        return;
    }
    for (size_t index = 0; index < ledger->count; index++) {
        struct account *account = &ledger->accounts[index];
        if (account->standing == STANDING_EXPELLED) {
            account->standing = STANDING_GONE;
            observer->gone(observer->context, account);
        }
    }
}

void ledger_settle(struct ledger *ledger, const struct ledger_observer *observer)
{
    finish_expulsions(ledger, observer);
    for (size_t index = ledger->count; index-- > 0;) {
        struct account *origin = &ledger->accounts[index];
        uint32_t origin_id = origin->cluster_id;
        struct log_place stable = {origin_id, seen_by_all(ledger, origin_id, STANDING_EXPELLED)};
        if (stable.position > origin->stable_position) {
            origin->stable_stamp = observer->stabilized(observer->context, stable);
            origin->stable_position = stable.position;
        }
        if (origin->standing == STANDING_GONE &&
            origin->stable_position == progress_position(ledger_applied(ledger), origin_id)) {
            *origin = ledger->accounts[--ledger->count];
        }
    }
}

void ledger_encode(const struct ledger *ledger, struct buffer *output)
{
    buffer_put_varint(output, ledger->count);
    for (size_t index = 0; index < ledger->count; index++) {
        const struct account *account = &ledger->accounts[index];
        buffer_put_varint(output, account->cluster_id);
        buffer_put_varint(output, account->standing);
        log_place_encode(account->expulsion, output);
        progress_encode(&account->seen, output);
        buffer_put_varint(output, account->stable_position);
        buffer_put_varint(output, account->stable_stamp);
    }
}

void ledger_decode(struct reader *reader, struct ledger *ledger)
{
    ledger->count = reader_bounded(reader, MAX_ORIGINS);
    for (size_t index = 0; index < ledger->count; index++) {
        struct account *account = &ledger->accounts[index];
        account->cluster_id = (uint32_t)reader_bounded(reader, MAX_CLUSTER_ID);
        account->standing = (enum standing)reader_bounded(reader, STANDING_GONE);
        account->expulsion = log_place_decode(reader);
        progress_decode(reader, &account->seen);
        account->stable_position = reader_varint(reader);
        account->stable_stamp = reader_varint(reader);
    }
}
