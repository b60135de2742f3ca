#include "tests/simulation/administrator.h"

#include "node/membership.h"
#include "storage/database.h"
#include "tests/simulation/workload.h"

#define RETRY_DELAY (600 * MILLISECOND)

struct administrator {
    struct world *world;
    size_t tasks_left;
    struct timer timer;
    struct call call;
    void (*step)(struct administrator *administrator, struct host *through); /* NULL if idle. */

    /* What the task is about, as far as its kind needs. */
    enum feat feat;
    struct host *subject;
    struct node_config *newcomer;
    struct topology topology; /* That has the newcomer. */
    uint64_t source_boot;     /* Of the node that a new cluster is to copy. */
};

static struct administrator *administrator_of(struct call *call)
{
    return CONTAINER_OF(call, struct administrator, call);
}

static const char *cluster_name(const struct host *host)
{
    return topology_find_cluster(&host->configured, host->cluster_id)->name;
}

static struct cluster_facts *cluster_of(const struct host *host)
{
    return &host->world->oracle.clusters[host->cluster_id];
}

static void end_task(struct administrator *administrator)
{
    administrator->step = NULL;
    timer_start(&administrator->timer, draw_duration(administrator->world, 2 * SECOND));
}

static void complete_task(struct administrator *administrator)
{
    world_trace(administrator->world, "administrator: %s", feat_name(administrator->feat));
    world_count(administrator->world, administrator->feat);
    end_task(administrator);
}

/* Returns whether the call failed, in which case the step will be repeated. */
static bool must_retry(struct administrator *administrator, const struct status *failure)
{
    if (failure != NULL) {
        world_trace(administrator->world, "administrator: %s says: %s",
                    administrator->call.host->name, failure->message);
        timer_start(&administrator->timer, RETRY_DELAY);
    }
    return failure != NULL;
}

/* For what is harmless to leave undone. */
static void tried(struct call *call, const struct status *failure, struct bytes result)
{
    (void)result;
    struct administrator *administrator = administrator_of(call);
    if (must_retry(administrator, failure)) {
        end_task(administrator);
    } else {
        complete_task(administrator);
    }
}

static void transfer_leadership(struct administrator *administrator, struct host *through)
{
    node_transfer_leadership(through->node, administrator->subject->name,
                             call_begin(&administrator->call, through, tried));
    call_limit(&administrator->call, 2 * SECOND);
}

static void move_home(struct administrator *administrator, struct host *through)
{
    node_move_home(through->node, cluster_name(administrator->subject),
                   call_begin(&administrator->call, through, tried));
}

static void move_table(struct administrator *administrator, struct host *through)
{
    node_move_table(through->node, workload_table_name(OWNED_TABLE),
                    cluster_name(administrator->subject),
                    call_begin(&administrator->call, through, tried));
}

static struct host *create_newcomer(struct administrator *administrator, enum beginning beginning)
{
    const struct topology *topology = &administrator->topology;
    uint32_t id = topology_find_node_by_name(topology, administrator->newcomer->name)->id;
    struct host *host = host_create(administrator->world, topology, id);
    struct status failure;
    VERIFY(host->world, identity_create(&host->disk->disk, topology, id, beginning, &failure), "%s",
           failure.message);
    timer_start(&host->restart, draw_duration(host->world, SECOND));
    complete_task(administrator);
    return host;
}

static void take_topology(struct administrator *administrator, struct bytes encoded)
{
    struct world *world = administrator->world;
    struct topology *topology = &administrator->topology;
    VERIFY(world,
           topology_decode(encoded, &world->arena, topology) &&
               topology_find_node_by_name(topology, administrator->newcomer->name) != NULL,
           "a node was added, but the topology lacks it");
}

static void member_added(struct call *call, const struct status *failure, struct bytes result)
{
    struct administrator *administrator = administrator_of(call);
    if (!must_retry(administrator, failure)) {
        take_topology(administrator, result);
        create_newcomer(administrator, BEGINNING_EMPTY);
    }
}

static void add_member(struct administrator *administrator, struct host *through)
{
    node_add_member(through->node, administrator->newcomer,
                    call_begin(&administrator->call, through, member_added));
}

static void copy_file(struct host *from, struct host *to, const char *name)
{
    struct disk *disk = &from->disk->disk;
    struct disk_file *file = NULL;
    struct status failure;
    uint64_t size = 0;
    VERIFY(to->world,
           disk->open(disk, name, false, &file, &failure) && file->size(file, &size, &failure),
           "%s", failure.message);
    uint8_t *contents = memory_allocate(size);
    VERIFY(to->world,
           file->read(file, 0, contents, size, &failure) &&
               disk_replace(&to->disk->disk, name, bytes_of(contents, size), &failure),
           "%s", failure.message);
    file->close(file);
    free(contents);
}

static void add_cluster(struct administrator *administrator, struct host *through);

/* Once all that the source has applied is flushed, no flush can be ahead of what the store says. */
static void copy_database(struct administrator *administrator, struct host *through)
{
    (void)through;
    struct host *source = administrator->call.host;
    if (source->node == NULL || source->node->identity.boot != administrator->source_boot ||
        source->sabotaged) {
        administrator->step = add_cluster;
        timer_start(&administrator->timer, RETRY_DELAY);
        return;
    }
    uint64_t index = store_flushed_index(node_store(source->node));
    if (index != host_applied_index(source)) {
        store_flush_soon(node_store(source->node));
        timer_start(&administrator->timer, 10 * MILLISECOND);
        return;
    }
    struct host *host = create_newcomer(administrator, BEGINNING_FROM_COPY);
    copy_file(source, host, DATABASE_FILE);
    copy_file(source, host, DATABASE_FILE "-wal");
    oracle_copy(&host->world->oracle, (struct moment){source->cluster_id, index, 0},
                host->cluster_id);
}

static void cluster_added(struct call *call, const struct status *failure, struct bytes result)
{
    struct administrator *administrator = administrator_of(call);
    if (!must_retry(administrator, failure)) {
        take_topology(administrator, result);
        administrator->source_boot = call->host->node->identity.boot;
        administrator->step = copy_database;
        timer_start(&administrator->timer, draw_duration(call->world, SECOND));
    }
}

static void add_cluster(struct administrator *administrator, struct host *through)
{
    node_add_cluster(through->node, administrator->newcomer,
                     call_begin(&administrator->call, through, cluster_added));
}

/* A node that is behind says NOT_FOUND too, about what it has yet to hear of. */
static bool was_removed_earlier(const struct call *call, const struct status *failure,
                                const struct host *subject)
{
    return failure != NULL && failure->code == STATUS_NOT_FOUND &&
           node_topology(call->host->node)->last_node_id >= subject->id;
}

static void member_removed(struct call *call, const struct status *failure, struct bytes result)
{
    (void)result;
    struct administrator *administrator = administrator_of(call);
    if (was_removed_earlier(call, failure, administrator->subject) ||
        !must_retry(administrator, failure)) {
        complete_task(administrator);
    }
}

static void remove_member(struct administrator *administrator, struct host *through)
{
    administrator->subject->dismissed = true;
    node_remove_member(through->node, administrator->subject->name,
                       call_begin(&administrator->call, through, member_removed));
}

static void remove_cluster(struct administrator *administrator, struct host *through);

static void home_moved_away(struct call *call, const struct status *failure, struct bytes result)
{
    (void)result;
    struct administrator *administrator = administrator_of(call);
    must_retry(administrator, failure);
    administrator->step = remove_cluster;
    timer_start(&administrator->timer, failure == NULL ? 0 : RETRY_DELAY);
}

static void move_home_away(struct administrator *administrator, struct host *through)
{
    node_move_home(through->node, cluster_name(through),
                   call_begin(&administrator->call, through, home_moved_away));
}

static void cluster_removed(struct call *call, const struct status *failure, struct bytes result)
{
    (void)result;
    struct administrator *administrator = administrator_of(call);
    const struct host *subject = administrator->subject;
    if (was_removed_earlier(call, failure, subject) || !must_retry(administrator, failure)) {
        complete_task(administrator);
    } else if (failure->code == STATUS_FAILED_PRECONDITION &&
               call->host->node->machine.home_id == subject->cluster_id) {
        administrator->step = move_home_away;
    }
}

static void remove_cluster(struct administrator *administrator, struct host *through)
{
    node_remove_cluster(through->node, cluster_name(administrator->subject),
                        cluster_of(administrator->subject)->forsaken,
                        call_begin(&administrator->call, through, cluster_removed));
}

static size_t count_members(const struct world *world, uint32_t cluster_id)
{
    size_t count = 0;
    for (size_t index = 0; index < world->host_count; index++) {
        count += world->hosts[index]->cluster_id == cluster_id && !world->hosts[index]->dismissed;
    }
    return count;
}

static size_t count_clusters(const struct world *world)
{
    size_t count = 0;
    for (uint32_t id = 0; id < CLUSTER_ID_LIMIT; id++) {
        count += count_members(world, id) > 0;
    }
    return count;
}

/* Whether the host's cluster is sure to have three voters or more, which can spare one. */
static bool can_lose_disk(const struct host *victim)
{
    const struct consensus_state *state = consensus_state(victim->node->consensus);
    size_t voters = 0;
    for (size_t index = 0; index < state->member_count; index++) {
        voters += state->members[index].voter;
    }
    return voters >= 3 && voters == count_members(victim->world, victim->cluster_id) &&
           state->commit_index == state->last_index;
}

static void name_newcomer(struct administrator *administrator, const char *cluster)
{
    struct arena *arena = &administrator->world->arena;
    const char *name = arena_format(arena, "node-%zu", administrator->world->host_count + 1);
    administrator->newcomer = ARENA_NEW(arena, struct node_config);
    *administrator->newcomer = (struct node_config){
        .name = name,
        .cluster = cluster != NULL ? cluster : arena_format(arena, "cluster-of-%s", name),
        .grpc = name,
        .http = name,
        .peer = name,
    };
}

/* Most of a cluster's founders, on empty disks, cannot be told from a new deployment. */
static bool most_founders_remain(const struct host *founder)
{
    const struct world *world = founder->world;
    size_t founders = 0;
    size_t remaining = 0;
    for (size_t index = 0; index < founder->configured.node_count; index++) {
        const struct host *host = world->hosts[index];
        founders += host->cluster_id == founder->cluster_id;
        remaining += host->cluster_id == founder->cluster_id && !host->dismissed;
    }
    return 2 * remaining > founders;
}

/* A founder may be started again by mistake, on its empty disk. It must then do no harm. */
static void wipe(struct host *victim)
{
    struct world *world = victim->world;
    world_trace(world, "%s loses its disk", victim->name);
    host_scrap(victim);
    host_wipe(victim);
    victim->dismissed = true;
    if (victim->configured.version == 0 && one_in(world, 2) && most_founders_remain(victim)) {
        victim->scrapped = false;
        timer_start(&victim->restart, draw_duration(world, SECOND));
    }
}

/* A cluster that is given up for dead may only be out of reach. */
static void condemn_cluster(struct host *subject, bool forsaken)
{
    struct world *world = subject->world;
    cluster_of(subject)->leaving = true;
    cluster_of(subject)->forsaken = forsaken;
    bool dies = forsaken && one_in(world, 2);
    for (size_t index = 0; index < world->host_count; index++) {
        struct host *host = world->hosts[index];
        host->dismissed |= host->cluster_id == subject->cluster_id;
        if (host->cluster_id == subject->cluster_id && dies) {
            host_scrap(host);
        }
    }
}

/* Leaves the administrator idle if the task does not suit the subject. */
static void begin_task(struct administrator *administrator, enum feat feat, struct host *subject)
{
    size_t members = count_members(subject->world, subject->cluster_id);
    size_t clusters = count_clusters(subject->world);
    administrator->feat = feat;
    administrator->subject = subject;
    if (feat == FEAT_MEMBER_ADDED && members < 5) {
        name_newcomer(administrator, cluster_name(subject));
        administrator->step = add_member;
    } else if (feat == FEAT_MEMBER_REMOVED && members > 1) {
        subject->dismissed = true;
        administrator->step = remove_member;
    } else if (feat == FEAT_MEMBER_WIPED && can_lose_disk(subject)) {
        wipe(subject);
        administrator->step = remove_member;
    } else if (feat == FEAT_LEADER_MOVED && members > 1) {
        administrator->step = transfer_leadership;
    } else if (feat == FEAT_CLUSTER_ADDED && clusters < 4) {
        name_newcomer(administrator, NULL);
        administrator->step = add_cluster;
    } else if ((feat == FEAT_CLUSTER_RETIRED || feat == FEAT_CLUSTER_EXPELLED) && clusters > 1) {
        condemn_cluster(subject, feat == FEAT_CLUSTER_EXPELLED);
        administrator->step = remove_cluster;
    } else if ((feat == FEAT_HOME_MOVED || feat == FEAT_TABLE_MOVED) && clusters > 1) {
        administrator->step = feat == FEAT_HOME_MOVED ? move_home : move_table;
    }
}

static void work(void *context)
{
    struct administrator *administrator = context;
    struct world *world = administrator->world;
    bool idle = administrator->step == NULL;
    if (idle && (world->calm || administrator->tasks_left == 0)) {
        return;
    }
    struct host *host = draw_host(world);
    if (host != NULL && !host->dismissed && !idle) {
        administrator->step(administrator, host);
        return;
    }
    if (host != NULL && !host->dismissed) {
        begin_task(administrator, FEAT_MEMBER_ADDED + draw(world, FEAT_COUNT - FEAT_MEMBER_ADDED),
                   host);
    }
    if (idle && administrator->step != NULL) {
        world_trace(world, "administrator: toward \"%s\", about %s", feat_name(administrator->feat),
                    host->name);
        administrator->tasks_left--;
    }
    timer_start(&administrator->timer, draw_duration(world, 100 * MILLISECOND));
}

struct administrator *administrator_start(struct world *world, size_t task_count)
{
    struct administrator *administrator = ARENA_NEW(&world->arena, struct administrator);
    administrator->world = world;
    administrator->tasks_left = task_count;
    timer_init(&administrator->timer, &world->simulator.world, work, administrator);
    end_task(administrator);
    return administrator;
}

bool administrator_is_idle(const struct administrator *administrator)
{
    return administrator->step == NULL;
}
