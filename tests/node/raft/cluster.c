#include "tests/node/raft/cluster.h"

#include <inttypes.h>
#include <xxhash.h>

#include "tests/support/test.h"

#define PATIENCE (30 * SECOND)
#define COPY_TIME (200 * MILLISECOND)

#define REQUIRE(cluster, condition, ...)                                     \
    do {                                                                     \
        if (!(condition) && (cluster)->violation.code == STATUS_OK) {        \
            status_set(&(cluster)->violation, STATUS_INTERNAL, __VA_ARGS__); \
        }                                                                    \
    } while (0)

/* Handlers */

static void send_message(void *context, uint32_t node_id, const struct bytes *parts, size_t count)
{
    struct test_node *node = context;
    node->network->send(node->network, node_id, CHANNEL_CONTROL, parts, count);
}

static bool apply(void *context, uint64_t index, struct bytes payload)
{
    struct test_node *node = context;
    struct cluster *cluster = node->cluster;
    CHECK(index == node->applied_index + 1, "%s got entry %" PRIu64 " out of turn", node->name,
          index);
    if (node->declines) {
        return false;
    }
    uint64_t hash = XXH3_64bits(payload.data, payload.size);
    if (index > cluster->chosen_index) {
        cluster->chosen_index = index;
        buffer_append(&cluster->chosen, bytes_of(&hash, sizeof hash));
    }
    const uint8_t *chosen = cluster->chosen.data + (index - 1) * sizeof hash;
    REQUIRE(cluster, memcmp(chosen, &hash, sizeof hash) == 0,
            "%s applied a different entry %" PRIu64, node->name, index);
    node->applied_index = index;
    return true;
}

static void leadership_changed(void *context)
{
    struct test_node *node = context;
    struct buffer *leaders = &node->cluster->leaders;
    const struct consensus_state *state = consensus_state(node->consensus);
    while (leaders->size <= state->term) {
        buffer_put_byte(leaders, 0);
    }
    uint8_t *leader = &leaders->data[state->term];
    if (state->leader_id != 0) {
        REQUIRE(node->cluster, *leader == 0 || *leader == state->leader_id,
                "term %" PRIu64 " has two leaders", state->term);
        *leader = (uint8_t)state->leader_id;
    }
}

static void needs_copy(void *context, uint32_t leader_id, uint64_t index)
{
    (void)index;
    struct test_node *node = context;
    if (!node->copy_timer.armed) {
        node->copy_source_id = leader_id;
        timer_start(&node->copy_timer, COPY_TIME);
    }
}

static void finish_copy(void *context)
{
    struct test_node *node = context;
    uint64_t index = node->cluster->nodes[node->copy_source_id - 1].applied_index;
    if (index > node->applied_index) {
        node->applied_index = index;
        node->flushed_index = index;
        node->cluster->copies++;
        consensus_skip_to(node->consensus, index);
    } else {
        node_flush(node);
    }
}

static const struct consensus_handlers handlers = {
    .send = send_message,
    .apply = apply,
    .leadership_changed = leadership_changed,
    .needs_copy = needs_copy,
};

static void receive(void *context, uint32_t sender_id, struct bytes message)
{
    consensus_receive(((struct test_node *)context)->consensus, sender_id, message);
}

static void disconnected(void *context, uint32_t node_id)
{
    consensus_suspect(((struct test_node *)context)->consensus, node_id);
}

/* Nodes */

static void connect_node(struct test_node *node)
{
    node->network = simulated_network_attach(node->cluster->network, node->id);
    node->network->receive = receive;
    node->network->disconnected = disconnected;
    node->network->context = node;
    for (uint32_t id = 1; id <= CLUSTER_MAX_NODES; id++) {
        node->network->set_address(node->network, id, "simulated");
    }
}

void node_start(struct test_node *node)
{
    static const uint32_t founders[] = {1, 2, 3, 4, 5};
    struct cluster *cluster = node->cluster;
    simulated_runtime_start(&node->runtime, &cluster->simulator, node->name);
    simulated_disk_start(node->disk);
    timer_init(&node->copy_timer, &node->runtime.runtime, finish_copy, node);
    memset(node->reads, 0, sizeof node->reads);
    node->applied_index = node->flushed_index;
    node->declines = false;
    node->may_halt = false;
    struct consensus_options options = {
        .runtime = &node->runtime.runtime,
        .disk = &node->disk->disk,
        .handlers = &handlers,
        .context = node,
        .node_id = node->id,
        .founders = founders,
        .founder_count = node->id <= cluster->founder_count ? cluster->founder_count : 0,
        .applied_index = node->applied_index,
        .kept_log_size = cluster->kept_log_size,
    };
    struct status status;
    if (consensus_open(&options, &node->consensus, &status)) {
        connect_node(node);
    } else {
        simulated_runtime_crash(&node->runtime);
        REQUIRE(cluster, false, "%s", status.message);
    }
}

static void stop(struct test_node *node, bool is_noticed)
{
    simulated_runtime_crash(&node->runtime);
    if (node->consensus != NULL) {
        simulated_network_detach(node->cluster->network, node->id, is_noticed);
        consensus_close(node->consensus);
        node->consensus = NULL;
    }
}

void node_kill(struct test_node *node)
{
    stop(node, true);
}

void node_lose_power(struct test_node *node)
{
    simulated_disk_crash(node->disk);
    stop(node, false);
}

/* Only a disk that has failed is a reason to halt. A countdown that is still running is not. */
static void halted(struct simulated_runtime *runtime)
{
    struct test_node *node = CONTAINER_OF(runtime, struct test_node, runtime);
    REQUIRE(node->cluster,
            node->may_halt && node->disk->steps_until_stop + node->disk->syncs_until_failure == 0,
            "%s halted without cause", node->name);
    node_kill(node);
}

bool node_submit(struct test_node *node, size_t size)
{
    uint64_t number = ++node->cluster->submissions;
    uint8_t *padding = memory_allocate_zeroed(size, 1);
    struct bytes parts[] = {bytes_of(&number, sizeof number),
                            bytes_of(padding, size - sizeof number)};
    bool submitted = consensus_submit(node->consensus, parts, COUNT_OF(parts));
    free(padding);
    return submitted;
}

static void check_read(struct test_node *node, uint64_t required_index)
{
    REQUIRE(node->cluster, node->applied_index >= required_index,
            "%s served a stale read, without entry %" PRIu64, node->name, required_index);
    node->cluster->confirmed_reads++;
}

static void confirm_read(struct consensus_read *base)
{
    struct test_read *read = CONTAINER_OF(base, struct test_read, read);
    check_read(read->node, read->required_index);
    read->node = NULL;
}

void node_read(struct test_node *node)
{
    uint64_t required_index = node->cluster->chosen_index;
    if (consensus_is_current(node->consensus)) {
        check_read(node, required_index);
        return;
    }
    for (size_t index = 0; index < READS_PER_NODE; index++) {
        struct test_read *read = &node->reads[index];
        if (read->node == NULL) {
            *read = (struct test_read){{.confirmed = confirm_read}, node, required_index};
            consensus_begin_read(node->consensus, &read->read);
            return;
        }
    }
}

void node_flush(struct test_node *node)
{
    node->flushed_index = node->applied_index;
    consensus_release(node->consensus, node->flushed_index);
}

/* The cluster */

struct test_node *cluster_add_node(struct cluster *cluster)
{
    CHECK(cluster->node_count < CLUSTER_MAX_NODES, "too many nodes");
    struct test_node *node = &cluster->nodes[cluster->node_count++];
    node->cluster = cluster;
    node->id = (uint32_t)cluster->node_count;
    snprintf(node->name, sizeof node->name, "node-%" PRIu32, node->id);
    node->disk = simulated_disk_create(node->name, random_next(&cluster->simulator.world.random));
    node->runtime.halted = halted;
    node_start(node);
    return node;
}

struct cluster *cluster_create(uint64_t seed, size_t founder_count, size_t kept_log_size)
{
    struct cluster *cluster = NEW(struct cluster);
    simulator_init(&cluster->simulator, seed);
    cluster->network = simulated_network_create(&cluster->simulator);
    cluster->seed = seed;
    cluster->founder_count = founder_count;
    cluster->kept_log_size = kept_log_size;
    while (cluster->node_count < founder_count) {
        cluster_add_node(cluster);
    }
    return cluster;
}

void cluster_destroy(struct cluster *cluster)
{
    CHECK(cluster->violation.code == STATUS_OK, "seed %" PRIu64 ": %s", cluster->seed,
          cluster->violation.message);
    for (size_t index = 0; index < cluster->node_count; index++) {
        node_kill(&cluster->nodes[index]);
        simulated_disk_destroy(cluster->nodes[index].disk);
    }
    simulator_free(&cluster->simulator);
    simulated_network_destroy(cluster->network);
    buffer_free(&cluster->chosen);
    buffer_free(&cluster->leaders);
    free(cluster);
}

bool cluster_take_violation(struct cluster *cluster, const char *words)
{
    bool found = strstr(cluster->violation.message, words) != NULL;
    cluster->violation = (struct status){0};
    return found;
}

struct test_node *cluster_leader(struct cluster *cluster)
{
    struct test_node *leader = NULL;
    uint64_t term = 0;
    for (size_t index = 0; index < cluster->node_count; index++) {
        struct test_node *node = &cluster->nodes[index];
        if (node->consensus != NULL && node_state(node)->ready && node_state(node)->term > term) {
            leader = node;
            term = node_state(node)->term;
        }
    }
    return leader;
}

static bool has_leader(void *context)
{
    return cluster_leader(context) != NULL;
}

struct test_node *cluster_await_leader(struct cluster *cluster)
{
    simulator_run_until(&cluster->simulator, has_leader, cluster, PATIENCE);
    struct test_node *leader = cluster_leader(cluster);
    CHECK(leader != NULL, "seed %" PRIu64 ": no leader. %s", cluster->seed,
          cluster->violation.message);
    return leader;
}

static bool is_idle_at(const struct test_node *node, uint64_t index)
{
    for (size_t read = 0; read < READS_PER_NODE; read++) {
        if (node->reads[read].node != NULL) {
            return false;
        }
    }
    return node->applied_index == index;
}

static bool is_settled(void *context)
{
    struct cluster *cluster = context;
    struct test_node *leader = cluster_leader(cluster);
    if (leader == NULL || leader->applied_index < cluster->chosen_index) {
        return false;
    }
    const struct consensus_state *state = node_state(leader);
    for (size_t index = 0; index < state->member_count; index++) {
        const struct test_node *node = &cluster->nodes[state->members[index].id - 1];
        if (node->consensus != NULL && !is_idle_at(node, state->last_index)) {
            return false;
        }
    }
    return true;
}

static void describe_node(const struct test_node *node)
{
    const struct consensus_state *state = node_state(node);
    fprintf(stderr,
            "%s: role %d, term %" PRIu64 ", leader %" PRIu32 ", last %" PRIu64 ", commit %" PRIu64
            ", applied %" PRIu64 ", members",
            node->name, state->role, state->term, state->leader_id, state->last_index,
            state->commit_index, state->applied_index);
    for (size_t index = 0; index < state->member_count; index++) {
        const struct consensus_member *member = &state->members[index];
        fprintf(stderr, " %" PRIu32 "%s@%" PRIu64, member->id, member->voter ? "" : "(standby)",
                member->match_index);
    }
    fputc('\n', stderr);
}

void cluster_settle(struct cluster *cluster)
{
    bool settled = simulator_run_until(&cluster->simulator, is_settled, cluster, PATIENCE);
    for (size_t index = 0; !settled && index < cluster->node_count; index++) {
        if (cluster->nodes[index].consensus != NULL) {
            describe_node(&cluster->nodes[index]);
        }
    }
    CHECK(settled, "seed %" PRIu64 ": the cluster did not settle. %s", cluster->seed,
          cluster->violation.message);
}
