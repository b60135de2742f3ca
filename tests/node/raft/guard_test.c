/* guard_test.c: an exchange that provokes each defect of libraft, numbered as in the README. */
#include "tests/node/raft/script.h"
#include "tests/support/test.h"

static const struct message *expect_sent(const struct script *script, uint32_t node_id,
                                         enum message_type type)
{
    const struct message *message = script_sent(script, node_id, type);
    CHECK(message != NULL, "node %u got no message of type %d", node_id, type);
    return message;
}

/* An append in `term` that follows the entry (`index`, `log_term`). */
static struct message after(uint64_t index, uint64_t log_term, uint64_t term)
{
    return (struct message){
        .type = MESSAGE_APPEND, .index = index, .log_term = log_term, .term = term};
}

static void change_to(struct script *script, const char *roles)
{
    struct membership membership = membership_from_roles(roles);
    core_change(script->core, &membership);
}

/* With the help of node 2. */
static uint64_t commit_command(struct script *script)
{
    core_submit(script->core, LITERAL("command"));
    script_sync(script);
    script_acknowledge(script, 2, script->state->history.last_index);
    return script->state->commit_index;
}

static void next_heartbeat(struct script *script)
{
    script_acknowledge(script, 2, script->state->commit_index);
    script_timeout(script);
}

/* Leaves a number that is not 0 wherever the next call fails to initialise a variable. */
__attribute__((noinline, no_sanitize_address)) static void dirty_stack(void)
{
    volatile uint64_t words[16 * KIB];
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        words[index] = 1;
    }
}

TEST(guard, 01_a_reply_to_an_old_term_acknowledges_nothing)
{
    struct script *script = script_start("vvv", 5);
    struct message marker = {.type = MESSAGE_MARKER, .term = 2};
    marker.marker = (struct marker){9, 2, 1, membership_from_roles("vvv")};
    struct message requests[] = {after(0, 0, 2), marker};
    for (size_t index = 0; index < COUNT_OF(requests); index++) {
        dirty_stack();
        script_receive(script, 2, requests[index]);
        const struct message *reply = expect_sent(script, 2, MESSAGE_APPEND_RESULT);
        cr_assert(reply->term == 5 && reply->index == 0);
    }
    script_end(script);
}

TEST(guard, 02_a_sole_voter_leads_in_a_new_term)
{
    struct script *script = script_start("vs", 3);
    cr_assert(script->state->leading && script->state->term == 4);
    cr_assert(script->stored_vote.term == 4 && script->stored_vote.voted_for == 1);
    cr_assert_eq(script->sent_count, 0);
    script_sync(script);
    cr_assert_eq(expect_sent(script, 2, MESSAGE_APPEND)->term, 4);
    script_end(script);
}

TEST(guard, 03_entries_from_the_start_leave_a_trimmed_log_alone)
{
    struct script *script = script_start("vvv", 1);
    struct entry entries[] = {script_change(script, 1, "vvv"), command_in_term(2),
                              command_in_term(2), command_in_term(2), command_in_term(2)};
    struct message append = after(0, 0, 2);
    append.commit_index = 3;
    script_append(script, 2, append, entries, 4);
    core_take_marker(script->core, 3, 4);

    script_append(script, 2, append, entries, 2);
    cr_assert_eq(script->state->history.last_index, 4);
    script_append(script, 2, append, entries, 5);
    cr_assert_eq(script->state->history.last_index, 5);
    cr_assert_eq(expect_sent(script, 2, MESSAGE_APPEND_RESULT)->index, 5);
    script_end(script);
}

TEST(guard, 04_a_change_in_the_middle_of_a_message_does_not_block_the_next)
{
    struct script *script = script_start("vvv", 1);
    struct entry entries[] = {command_in_term(2), script_change(script, 2, "vvvs")};
    script_append(script, 2, after(1, 1, 2), entries, 2);
    script_become_leader(script);

    change_to(script, "vvvv");
    cr_assert(membership_is_voter(history_membership(&script->state->history), 4));
    script_end(script);
}

TEST(guard, 05_a_rollback_undoes_only_the_last_change)
{
    struct script *script = script_start("vvvs", 1);
    struct entry changes[] = {script_change(script, 2, "vvvv"), script_change(script, 2, "vvvvs")};
    script_append(script, 2, after(1, 1, 2), changes, 2);
    struct entry replacement = command_in_term(3);
    script_append(script, 3, after(2, 2, 3), &replacement, 1);

    script_timeout(script);
    cr_assert_not_null(script_sent(script, 4, MESSAGE_VOTE), "node 4 lost its vote");
    script_end(script);
}

TEST(guard, 06_a_standby_that_hears_no_leader_votes)
{
    struct script *script = script_start("svv", 2);
    script_receive(script, 2, after(1, 1, 2));
    struct message request = {.type = MESSAGE_VOTE, .term = 3, .index = 2, .log_term = 2};
    script_receive(script, 3, request);
    cr_assert(!expect_sent(script, 3, MESSAGE_VOTE_RESULT)->granted);

    script->now += ELECTION_TIMEOUT;
    script_receive(script, 3, request);
    script_sync(script);
    cr_assert(expect_sent(script, 3, MESSAGE_VOTE_RESULT)->granted);
    script_timeout(script);
    cr_assert(!script->state->campaigning, "it is still a standby");
    script_end(script);
}

TEST(guard, 07_a_change_is_synced_before_it_is_sent)
{
    struct script *script = script_start("vvs", 1);
    script_become_leader(script);
    script->sent_count = 0;
    change_to(script, "vv");
    cr_assert_eq(script->sent_count, 0);
    script_sync(script);
    cr_assert_eq(expect_sent(script, 2, MESSAGE_APPEND)->entry_count, 1);
    script_end(script);
}

TEST(guard, 08_a_late_rejection_does_not_starve_a_follower)
{
    struct script *script = script_start("vvv", 1);
    script_become_leader(script);
    uint64_t match_index = commit_command(script);
    script_acknowledge(script, 3, match_index);
    next_heartbeat(script);
    next_heartbeat(script); /* Node 3 was silent, so the leader probes it. */
    script_reject(script, 3, match_index, 1);

    commit_command(script);
    next_heartbeat(script);
    const struct message *probe = expect_sent(script, 3, MESSAGE_APPEND);
    cr_assert(probe->index == match_index && probe->entry_count == 1);
    script_end(script);
}

TEST(guard, 09_a_late_pre_vote_does_not_depose_a_leader)
{
    struct script *script = script_start("vvv", 1);
    script_become_leader(script);
    struct message result = {.type = MESSAGE_VOTE_RESULT, .pre_vote = true, .granted = true};
    result.term = script->state->term + 1;
    script_receive(script, 3, result);
    cr_assert(script->state->leading);
    script_end(script);
}

TEST(guard, 10_a_refused_pre_vote_teaches_the_newer_term)
{
    struct script *script = script_start("vvv", 9);
    struct message request = {
        .type = MESSAGE_VOTE, .pre_vote = true, .term = 3, .index = 5, .log_term = 2};
    script_receive(script, 2, request);
    const struct message *reply = expect_sent(script, 2, MESSAGE_VOTE_RESULT);
    cr_assert(!reply->granted && reply->term == 9);
    script_end(script);
}

static uint64_t trim_whole_log(struct script *script)
{
    uint64_t index = commit_command(script);
    core_take_marker(script->core, index, index + 1);
    return index;
}

/* Node 3 has an empty log, and never gets a marker. */
static uint64_t marker_offered_within(struct script *script, int64_t duration)
{
    for (int64_t end = script->now + duration; script->now < end;) {
        script->sent_count = 0;
        next_heartbeat(script);
        const struct message *append = script_sent(script, 3, MESSAGE_APPEND);
        if (append != NULL) {
            script_reject(script, 3, append->index, 0);
        }
        const struct message *offer = script_sent(script, 3, MESSAGE_MARKER);
        if (offer != NULL) {
            return offer->marker.index;
        }
    }
    return 0;
}

TEST(guard, 11_a_newer_marker_is_offered_soon)
{
    struct script *script = script_start("vvv", 1);
    script_become_leader(script);
    for (int round = 0; round < 2; round++) {
        uint64_t index = trim_whole_log(script);
        cr_assert_eq(marker_offered_within(script, SECOND), index);
    }
    script_end(script);
}

TEST(guard, 12_a_member_without_a_vote_does_not_spin_the_timer)
{
    struct script *script = script_start("vvv", 1);
    script_become_leader(script);
    change_to(script, "vvs");
    script_sync(script);
    for (int round = 0; round < 5; round++) {
        next_heartbeat(script);
        cr_assert_gt(core_deadline(script->core), script->now);
    }
    script_end(script);
}

TEST(core, a_vote_is_synced_before_it_is_sent)
{
    struct script *script = script_start("vvv", 1);
    script_receive(script, 2,
                   (struct message){.type = MESSAGE_VOTE, .term = 2, .index = 1, .log_term = 1});
    cr_assert(script->sent_count == 0 && script->stored_vote.voted_for == 2);
    script_sync(script);
    cr_assert(expect_sent(script, 2, MESSAGE_VOTE_RESULT)->granted);
    script_end(script);
}

TEST(core, an_acknowledgement_beyond_the_log_commits_nothing)
{
    struct script *script = script_start("vvv", 1);
    script_become_leader(script);
    core_submit(script->core, LITERAL("command"));
    script_sync(script);
    script_acknowledge(script, 2, script->state->history.last_index + 1);
    cr_assert_lt(script->state->commit_index, script->state->history.last_index);
    script_end(script);
}

TEST(core, a_leader_ignores_another_leader_of_its_term)
{
    struct script *script = script_start("vvv", 1);
    script_become_leader(script);
    script->sent_count = 0;
    script_receive(script, 3, after(1, 1, script->state->term));
    cr_assert(script->state->leading && script->sent_count == 0);
    script_end(script);
}
