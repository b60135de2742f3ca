#include "api/console/status_page.h"

static const char *const ROLE_NAMES[] = {
    [CONSENSUS_FOLLOWER] = "follower",
    [CONSENSUS_CANDIDATE] = "candidate",
    [CONSENSUS_LEADER] = "leader",
};

/* What the reports of one cluster's nodes add up to. */
struct summary {
    const char *leader; /* NULL if there is none. */
    uint64_t term;
    const struct node_report *freshest; /* NULL if no node answered. */
};

static void summarise(struct summary *summary, const char *name, const struct node_report *report)
{
    /* A deposed leader goes on claiming the role until it hears of the later term. */
    if (report->role == CONSENSUS_LEADER && report->term >= summary->term) {
        summary->leader = name;
        summary->term = report->term;
    }
    if (summary->freshest == NULL || report->applied_index > summary->freshest->applied_index) {
        summary->freshest = report;
    }
}

static json_t *describe_node(const struct topology_node *member, const struct node_report *report)
{
    const struct node_config *config = member->config;
    json_t *node = json_pack("{s:s, s:s, s:s, s:s?, s:s}", "name", config->name, "grpc",
                             config->grpc, "http", config->http, "peer", config->peer, "role",
                             report->answered ? ROLE_NAMES[report->role] : "unreachable");
    if (report->answered) {
        json_object_set_new(node, "term", json_integer((json_int_t)report->term));
        json_object_set_new(node, "commit_index", json_integer((json_int_t)report->commit_index));
        json_object_set_new(node, "applied_index", json_integer((json_int_t)report->applied_index));
        json_object_set_new(node, "disk_full", json_boolean(report->disk_full));
        json_object_set_new(node, "votes", json_boolean(report->votes));
    }
    if (report->copying) {
        json_object_set_new(node, "copied_percent", json_integer(report->copied_percent));
    }
    json_object_set_new(node, "leaving", json_boolean(member->leaving));
    return node;
}

static json_t *describe_replication(const struct topology *topology,
                                    const struct node_report *report)
{
    json_t *links = json_array();
    for (size_t index = 0; report != NULL && index < report->backlog_count; index++) {
        const struct backlog *backlog = &report->backlogs[index];
        const struct topology_cluster *to = topology_find_cluster(topology, backlog->cluster_id);
        if (to != NULL) {
            json_array_append_new(links, json_pack("{s:s, s:I, s:I}", "to", to->name, "records",
                                                   (json_int_t)backlog->records, "lag_micros",
                                                   (json_int_t)backlog->lag_micros));
        }
    }
    return links;
}

static json_t *describe_cluster(const struct topology *topology,
                                const struct topology_cluster *cluster, const struct survey *survey)
{
    struct summary summary = {0};
    json_t *nodes = json_array();
    for (size_t index = 0; index < survey->report_count; index++) {
        const struct node_report *report = &survey->reports[index];
        const struct topology_node *node = topology_find_node(topology, report->node_id);
        if (node == NULL || node->cluster_id != cluster->id) {
            continue;
        }
        json_array_append_new(nodes, describe_node(node, report));
        if (report->answered) {
            summarise(&summary, node->config->name, report);
        }
    }
    return json_pack("{s:s, s:b, s:b, s:s?, s:o, s:o}", "name", cluster->name, "home",
                     cluster->id == topology->home_cluster_id, "leaving", cluster->leaving,
                     "leader", summary.leader, "nodes", nodes, "replication",
                     describe_replication(topology, summary.freshest));
}

json_t *status_page_build(const struct topology *topology, const struct survey *survey)
{
    json_t *clusters = json_array();
    for (size_t index = 0; index < topology->cluster_count; index++) {
        json_array_append_new(clusters,
                              describe_cluster(topology, &topology->clusters[index], survey));
    }
    return json_pack("{s:i, s:o}", "version", STATUS_PAGE_VERSION, "clusters", clusters);
}

static json_t *describe_traffic(const struct traffic *traffic)
{
    json_t *counts = json_array();
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKET_COUNT; bucket++) {
        json_array_append_new(counts, json_integer((json_int_t)traffic->durations.counts[bucket]));
    }
    return json_pack("{s:o, s:I}", "counts", counts, "faults", (json_int_t)traffic->fault_count);
}

json_t *status_page_build_with_traffic(const struct topology *topology, const struct survey *survey)
{
    json_t *traffic = json_object();
    for (size_t index = 0; index < survey->report_count; index++) {
        const struct node_report *report = &survey->reports[index];
        const struct topology_node *node = topology_find_node(topology, report->node_id);
        if (node != NULL && report->answered) {
            json_object_set_new(traffic, node->config->name, describe_traffic(&report->traffic));
        }
    }
    json_t *page = status_page_build(topology, survey);
    json_object_set_new(page, "first_bound_micros", json_integer(histogram_bound(0)));
    json_object_set_new(page, "traffic", traffic);
    return page;
}
