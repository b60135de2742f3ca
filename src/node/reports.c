#include "node/reports.h"

#include "node/presence.h"
#include "replication/change_log.h"
#include "storage/copier.h"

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

static bool votes(const struct consensus_state *state, uint32_t node_id)
{
    for (size_t index = 0; index < state->member_count; index++) {
        if (state->members[index].id == node_id) {
            return state->members[index].voter;
        }
    }
    return false;
}

void report_make(struct node *node, struct node_report *report)
{
    const struct consensus_state *state = consensus_state(node->consensus);
    struct copier_progress copy = copier_progress(node->copier);
    *report = (struct node_report){
        .node_id = node->id,
        .answered = true,
        .role = state->role,
        .leader_id = state->leader_id,
        .term = state->term,
        .commit_index = state->commit_index,
        .applied_index = state->applied_index,
        .votes = votes(state, node->id),
        .copying = copy.fetching,
        .copied_percent = (uint32_t)(100 * copy.received_size / MAX(copy.total_size, 1)),
        .disk_full = presence_note(node, node->id)->disk_full,
        .traffic = metrics_traffic(&node->runtime->metrics),
    };
    const struct ledger *ledger = &node->machine.ledger;
    for (size_t index = 0; index < ledger->count && report->backlog_count < MAX_CLUSTERS; index++) {
        const struct account *account = &ledger->accounts[index];
        if (account->cluster_id != node->cluster_id && account->standing == STANDING_MEMBER) {
            report->backlogs[report->backlog_count++] = backlog_of(node, account);
        }
    }
}

static void encode_traffic(const struct traffic *traffic, struct buffer *answer)
{
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKET_COUNT; bucket++) {
        buffer_put_varint(answer, traffic->durations.counts[bucket]);
    }
    buffer_put_varint(answer, traffic->durations.sum_micros);
    buffer_put_varint(answer, traffic->fault_count);
}

static void decode_traffic(struct reader *reader, struct traffic *traffic)
{
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKET_COUNT; bucket++) {
        traffic->durations.counts[bucket] = reader_varint(reader);
    }
    traffic->durations.sum_micros = reader_varint(reader);
    traffic->fault_count = reader_varint(reader);
}

bool report_answer(struct node *node, struct bytes question, struct buffer *answer,
                   struct status *status)
{
    (void)question;
    (void)status;
    struct node_report report;
    report_make(node, &report);
    buffer_put_varint(answer, report.role);
    buffer_put_varint(answer, report.leader_id);
    buffer_put_varint(answer, report.term);
    buffer_put_varint(answer, report.commit_index);
    buffer_put_varint(answer, report.applied_index);
    buffer_put_varint(answer, report.votes);
    buffer_put_varint(answer, report.copying);
    buffer_put_varint(answer, report.copied_percent);
    buffer_put_varint(answer, report.disk_full);
    encode_traffic(&report.traffic, answer);
    for (size_t index = 0; index < report.backlog_count; index++) {
        const struct backlog *backlog = &report.backlogs[index];
        buffer_put_varint(answer, backlog->cluster_id);
        buffer_put_varint(answer, backlog->records);
        buffer_put_varint(answer, (uint64_t)backlog->lag_micros);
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
    report->votes = reader_bounded(&reader, 1);
    report->copying = reader_bounded(&reader, 1);
    report->copied_percent = (uint32_t)reader_bounded(&reader, 100);
    report->disk_full = reader_bounded(&reader, 1);
    decode_traffic(&reader, &report->traffic);
    while (reader_has_more(&reader) && report->backlog_count < COUNT_OF(report->backlogs)) {
        struct backlog *backlog = &report->backlogs[report->backlog_count++];
        backlog->cluster_id = (uint32_t)reader_bounded(&reader, MAX_CLUSTER_ID);
        backlog->records = reader_varint(&reader);
        backlog->lag_micros = (int64_t)reader_bounded(&reader, INT64_MAX);
    }
    return reader_finished(&reader);
}
