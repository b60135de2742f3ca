#include "tests/simulation/ending.h"

#include "node/presence.h"
#include "tests/simulation/edits.h"
#include "tests/simulation/leftovers.h"
#include "tests/simulation/reads.h"
#include "tests/simulation/tokens.h"
#include "tests/simulation/writes.h"

#define POLL_INTERVAL (50 * MILLISECOND)
#define PATIENCE (100 * SECOND)

/* Returns what is amiss on a running member, or NULL. */
typedef const char *inspection(struct host *host);

static const char *inspect_members(struct world *world, inspection *inspect, struct host **culprit)
{
    for (size_t index = 0; index < world->host_count; index++) {
        *culprit = world->hosts[index];
        if (!(*culprit)->dismissed) {
            const char *complaint = host_is_up(*culprit) ? inspect(*culprit) : "is down";
            if (complaint != NULL) {
                return complaint;
            }
        }
    }
    return NULL;
}

static void await_members(struct world *world, inspection *inspect)
{
    int64_t deadline = world->simulator.now + PATIENCE;
    struct host *culprit = NULL;
    for (const char *complaint; (complaint = inspect_members(world, inspect, &culprit)) != NULL;) {
        VERIFY(world, world->simulator.now < deadline, "no progress: %s %s", culprit->name,
               complaint);
        simulator_run_for(&world->simulator, POLL_INTERVAL);
    }
}

static const struct table *table_of(const struct host *host, size_t index)
{
    return catalog_find_table(node_catalog(host->node), workload_table_name(index));
}

static const char *lacks_tables(struct host *host)
{
    if (table_of(host, 0) != NULL && table_of(host, OWNED_TABLE) != NULL) {
        return NULL;
    }
    if (TAILQ_EMPTY(&host->world->calls)) {
        edit_create_tables(host);
    }
    return "lacks the tables";
}

void await_tables(struct world *world)
{
    await_members(world, lacks_tables);
}

static const char *is_called(struct host *host)
{
    const struct call *call;
    TAILQ_FOREACH (call, &host->world->calls, link) {
        if (call->host == host) {
            return "does not answer a call";
        }
    }
    return NULL;
}

static const char *is_out_of_group(struct host *host)
{
    const struct consensus_state *state = consensus_state(host->node->consensus);
    const struct topology *topology = node_topology(host->node);
    size_t voters = 0;
    for (size_t index = 0; index < state->member_count; index++) {
        voters += state->members[index].voter;
    }
    size_t members = 0;
    for (size_t index = 0; index < topology->node_count; index++) {
        members += topology->nodes[index].cluster_id == host->cluster_id;
    }
    if (voters != members || state->member_count != members) {
        return "has a Raft group that differs from its topology";
    }
    return presence_leader(host->node, host->cluster_id) == 0 ? "has no leader" : NULL;
}

static const char *is_unsettled(struct host *host)
{
    const struct cluster_facts *cluster = &host->world->oracle.clusters[host->cluster_id];
    const struct machine *machine = &host->node->machine;
    if (host_applied_index(host) + 1 < cluster->digest_count ||
        host_applied_index(host) < consensus_state(host->node->consensus)->last_index) {
        return "is behind its cluster";
    }
    if (machine->ledger.count != node_topology(host->node)->cluster_count) {
        return "counts other clusters than its topology has";
    }
    return is_out_of_group(host);
}

static const char *is_untidy(struct host *host)
{
    const char *complaint = is_unsettled(host);
    return complaint != NULL ? complaint : leftovers_find(host);
}

static struct host *draw_member(struct world *world)
{
    struct host *host = draw_host(world);
    while (host->dismissed) {
        host = draw_host(world);
    }
    return host;
}

/* Repeats some kind of call until one succeeds. */
static void await_feat(struct world *world, enum feat feat,
                       void (*begin)(struct host *host, const struct table *table))
{
    uint64_t before = world->summary->feats[feat];
    int64_t deadline = world->simulator.now + PATIENCE;
    struct host *host = draw_member(world);
    while (world->summary->feats[feat] == before) {
        VERIFY(world, world->simulator.now < deadline, "no progress: on %s, no more %s", host->name,
               feat_name(feat));
        begin(host, table_of(host, 0));
        await_members(world, is_called);
        simulator_run_for(&world->simulator, POLL_INTERVAL);
    }
}

static void verify_same_changes(const struct host *host, const struct host *other)
{
    const struct oracle *oracle = &host->world->oracle;
    for (size_t index = 0; index < oracle->change_count; index++) {
        const struct moment *arrivals = oracle->changes[index]->arrivals;
        VERIFY(host->world,
               (arrivals[host->cluster_id].index == 0) == (arrivals[other->cluster_id].index == 0),
               "clusters %u and %u end with different changes", host->cluster_id,
               other->cluster_id);
    }
}

static void verify_agreement(struct host *host, const struct host *other)
{
    const struct machine *own = &host->node->machine;
    const struct machine *theirs = &other->node->machine;
    VERIFY(host->world,
           catalog_version(own->catalog) == catalog_version(theirs->catalog) &&
               own->home_id == theirs->home_id &&
               bytes_equal(edits_applied(host), edits_applied(other)),
           "%s and %s end with different catalogs", host->name, other->name);
    verify_same_changes(host, other);
    for (size_t index = 0; index < TABLE_COUNT; index++) {
        read_as_is(host, table_of(host, index));
    }
}

static void verify_final_state(struct world *world)
{
    const struct host *first = draw_member(world);
    for (size_t index = 0; index < world->host_count; index++) {
        if (!world->hosts[index]->dismissed) {
            verify_agreement(world->hosts[index], first);
        }
    }
    edits_verify(first);
    struct frontier everything;
    memset(&everything, 0xff, sizeof everything);
    oracle_verify_spread(world, &everything, "all is quiet");
}

static void black_out(struct world *world)
{
    for (size_t index = 0; index < world->host_count; index++) {
        host_crash(world->hosts[index], true, 0);
    }
}

static bool is_idle(void *administrator)
{
    return administrator_is_idle(administrator);
}

void ending_verify(struct world *world, const struct administrator *administrator)
{
    VERIFY(world, simulator_run_until(&world->simulator, is_idle, (void *)administrator, PATIENCE),
           "no progress: a change of membership never completes");
    await_members(world, is_called);
    for (size_t index = 0; index < world->host_count; index++) {
        if (world->hosts[index]->dismissed) {
            host_scrap(world->hosts[index]);
        }
    }
    await_members(world, is_unsettled);
    await_tables(world);
    await_feat(world, FEAT_WRITE_ACKNOWLEDGED, write_rows);
    await_feat(world, FEAT_READ, read_current);
    await_feat(world, FEAT_TOKEN_CONSISTENT, token_generate);
    if (one_in(world, 3)) {
        black_out(world);
    }
    await_members(world, is_unsettled);
    await_members(world, is_untidy);
    verify_final_state(world);
}
