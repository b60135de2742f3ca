#include "node/reports.h"

#include "replication/change_log.h"

static struct backlog backlog_of(struct node *node, const struct account *account)
{
    const struct ledger *ledger = &node->machine.ledger;
    uint64_t made = progress_position(ledger_applied(ledger), node->cluster_id);
    uint64_t seen = MAX(progress_position(&account->seen, node->cluster_id),
                        ledger_find(ledger, node->cluster_id)->stable_position);
    struct backlog backlog = {.cluster_id = account->cluster_id, .records = made - seen};
    struct record oldest;
    if (change_log_find(node->store, (struct log_place){node->cluster_id, seen + 1}, &oldest)) {
        backlog.lag_micros = MAX(node_time(node) - oldest.time, 0);
    }
    return backlog;
}

bool report_answer(struct node *node, struct bytes question, struct buffer *answer,
                   struct status *status)
{
    (void)question;
    (void)status;
    const struct consensus_state *state = consensus_state(node->consensus);
    buffer_put_varint(answer, state->role);
    buffer_put_varint(answer, state->leader_id);
    buffer_put_varint(answer, state->term);
    buffer_put_varint(answer, state->commit_index);
    buffer_put_varint(answer, state->applied_index);

    const struct ledger *ledger = &node->machine.ledger;
    for (size_t index = 0; index < ledger->count; index++) {
        const struct account *account = &ledger->accounts[index];
        if (account->cluster_id != node->cluster_id && account->standing == STANDING_MEMBER) {
            struct backlog backlog = backlog_of(node, account);
            buffer_put_varint(answer, backlog.cluster_id);
            buffer_put_varint(answer, backlog.records);
            buffer_put_varint(answer, (uint64_t)backlog.lag_micros);
        }
    }
    return true;
}

bool report_decode(struct bytes answer, struct node_report *report)
{
    struct reader reader = reader_of(answer);
    report->role = (enum consensus_role)reader_bounded(&reader, CONSENSUS_LEADER);
    report->leader_id = (uint32_t)reader_bounded(&reader, UINT32_MAX);
    report->term = reader_varint(&reader);
    report->commit_index = reader_varint(&reader);
    report->applied_index = reader_varint(&reader);
    while (reader_has_more(&reader) && report->backlog_count < COUNT_OF(report->backlogs)) {
        struct backlog *backlog = &report->backlogs[report->backlog_count++];
        backlog->cluster_id = (uint32_t)reader_bounded(&reader, MAX_CLUSTER_ID);
        backlog->records = reader_varint(&reader);
        backlog->lag_micros = (int64_t)reader_bounded(&reader, INT64_MAX);
    }
    return reader_finished(&reader);
}
