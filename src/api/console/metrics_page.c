/* metrics_page.c: labels hold only fixed words and the names of nodes and clusters, which need no
 * escaping. Nothing that a client chose appears here. */
#include "api/console/metrics_page.h"

#include <microhttpd.h>
#include <stdarg.h>

#include "base/assert.h"
#include "node/survey.h"

struct exposition {
    FILE *output;
    const char *name; /* Of the metric that is being written. */
};

/* The labels of one series, without the braces. */
struct labels {
    char text[320];
};

static const struct labels NO_LABELS;

PRINTF_LIKE(1) static struct labels labels_of(const char *format, ...)
{
    struct labels labels;
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(labels.text, sizeof labels.text, format, arguments);
    va_end(arguments);
    ASSERT((size_t)size < sizeof labels.text);
    return labels;
}

static double seconds_of(double micros)
{
    return micros / SECOND;
}

static void begin(struct exposition *page, const char *type, const char *name, const char *help)
{
    page->name = name;
    fprintf(page->output, "# HELP rowboat_%s %s\n# TYPE rowboat_%s %s\n", name, help, name, type);
}

static void put_part(struct exposition *page, const char *suffix, struct labels labels,
                     double value)
{
    fprintf(page->output, "rowboat_%s%s", page->name, suffix);
    if (labels.text[0] != '\0') {
        fprintf(page->output, "{%s}", labels.text);
    }
    fprintf(page->output, " %.15g\n", value);
}

static void put(struct exposition *page, struct labels labels, double value)
{
    put_part(page, "", labels, value);
}

static void put_gauge(struct exposition *page, const char *name, const char *help, double value)
{
    begin(page, "gauge", name, help);
    put(page, NO_LABELS, value);
}

static void put_histogram(struct exposition *page, struct labels labels,
                          const struct histogram *histogram)
{
    const char *comma = labels.text[0] == '\0' ? "" : ",";
    uint64_t count = 0;
    for (size_t bucket = 0; bucket + 1 < HISTOGRAM_BUCKET_COUNT; bucket++) {
        count += histogram->counts[bucket];
        double bound = seconds_of((double)histogram_bound(bucket));
        put_part(page, "_bucket", labels_of("%s%sle=\"%.6f\"", labels.text, comma, bound),
                 (double)count);
    }
    double total = (double)histogram_count(histogram);
    put_part(page, "_bucket", labels_of("%s%sle=\"+Inf\"", labels.text, comma), total);
    put_part(page, "_sum", labels, seconds_of((double)histogram->sum_micros));
    put_part(page, "_count", labels, total);
}

static void put_count(struct exposition *page, struct labels labels,
                      const struct histogram *histogram)
{
    put(page, labels, (double)histogram_count(histogram));
}

/* Most pairs of a method and a code never occur, and are left out until they do. */
static void put_requests(struct exposition *page, const struct metrics *metrics,
                         void (*put_series)(struct exposition *page, struct labels labels,
                                            const struct histogram *histogram))
{
    const struct method_meter *meter;
    SLIST_FOREACH (meter, &metrics->methods, link) {
        for (enum status_code code = 0; code < STATUS_CODE_COUNT; code++) {
            if (histogram_count(&meter->by_code[code]) > 0) {
                struct labels labels =
                    labels_of("protocol=\"%s\",method=\"%s\",code=\"%s\"", meter->protocol,
                              meter->method, status_code_name(code));
                put_series(page, labels, &meter->by_code[code]);
            }
        }
    }
}

static void put_timings(struct exposition *page, const struct metrics *metrics)
{
    begin(page, "counter", "requests_total", "Requests that have ended.");
    put_requests(page, metrics, put_count);
    begin(page, "histogram", "request_duration_seconds", "Time from a request to its answer.");
    put_requests(page, metrics, put_histogram);
    begin(page, "histogram", "raft_sync_duration_seconds", "Time to write and sync the Raft log.");
    put_histogram(page, NO_LABELS, &metrics->log_syncs);
    begin(page, "histogram", "flush_duration_seconds", "Time to store a write buffer in SQLite.");
    put_histogram(page, NO_LABELS, &metrics->flushes);
}

static struct labels labels_of_peer(const struct topology *topology,
                                    const struct topology_node *peer)
{
    return labels_of("peer=\"%s\",peer_cluster=\"%s\"", peer->config->name,
                     topology_find_cluster(topology, peer->cluster_id)->name);
}

static void put_members(struct exposition *page, const struct topology *topology,
                        const struct vitals *vitals)
{
    const struct consensus_state *state = vitals->consensus;
    begin(page, "gauge", "raft_peer_behind_entries", "Entries that a member lacks. Leaders only.");
    for (size_t index = 0; state->role == CONSENSUS_LEADER && index < state->member_count;
         index++) {
        const struct consensus_member *member = &state->members[index];
        const struct topology_node *peer = topology_find_node(topology, member->id);
        if (peer != NULL && peer->id != vitals->report.node_id) {
            put(page, labels_of_peer(topology, peer),
                (double)(state->last_index - MIN(member->match_index, state->last_index)));
        }
    }
}

static void put_raft(struct exposition *page, const struct consensus_state *state)
{
    put_gauge(page, "raft_is_leader", "1 if this node leads its cluster.",
              state->role == CONSENSUS_LEADER);
    put_gauge(page, "raft_has_leader", "1 if this node knows of a leader.", state->leader_id != 0);
    put_gauge(page, "raft_term", "Rises with each election.", (double)state->term);
    put_gauge(page, "raft_last_index", "The last entry in the log.", (double)state->last_index);
    put_gauge(page, "raft_last_term", "The term of the last entry.", (double)state->last_term);
    put_gauge(page, "raft_commit_index", "The last entry known to be committed.",
              (double)state->commit_index);
    put_gauge(page, "raft_applied_index", "The last entry applied.", (double)state->applied_index);
}

static void put_storage(struct exposition *page, struct node *node, const struct vitals *vitals)
{
    put_gauge(page, "write_buffer_bytes", "Memory of changes that SQLite does not hold yet.",
              (double)vitals->buffered_size);
    put_gauge(page, "write_pressure_ratio", "0 when idle, and 1 when writes are held back.",
              node_pressure(node));
    put_gauge(page, "database_bytes", "Size of SQLite's main file.", (double)vitals->database_size);
    put_gauge(page, "disk_free_bytes", "Free space under the data directory.",
              (double)vitals->free_disk_size);
    put_gauge(page, "disk_full", "1 if this node lacks the space to take writes.",
              vitals->report.disk_full);
}

static void put_peers(struct exposition *page, const struct topology *topology,
                      const struct vitals *vitals)
{
    begin(page, "gauge", "peer_up", "1 if this node and another hear each other.");
    for (size_t index = 0; index < topology->node_count; index++) {
        const struct topology_node *peer = &topology->nodes[index];
        if (peer->id != vitals->report.node_id) {
            put(page, labels_of_peer(topology, peer), vitals->in_reach[index]);
        }
    }
}

static double records_of(const struct backlog *backlog)
{
    return (double)backlog->records;
}

static double lag_of(const struct backlog *backlog)
{
    return seconds_of((double)backlog->lag_micros);
}

static void put_backlogs(struct exposition *page, const struct topology *topology,
                         const struct node_report *report,
                         double (*measure)(const struct backlog *backlog))
{
    for (size_t index = 0; index < report->backlog_count; index++) {
        const struct backlog *backlog = &report->backlogs[index];
        const struct topology_cluster *peer = topology_find_cluster(topology, backlog->cluster_id);
        if (peer != NULL) {
            put(page, labels_of("peer_cluster=\"%s\"", peer->name), measure(backlog));
        }
    }
}

static void put_replication(struct exposition *page, const struct topology *topology,
                            const struct node_report *report)
{
    begin(page, "gauge", "replication_backlog_records",
          "This cluster's records that another has not acknowledged.");
    put_backlogs(page, topology, report, records_of);
    begin(page, "gauge", "replication_lag_seconds", "Age of the oldest such record.");
    put_backlogs(page, topology, report, lag_of);
}

/* A node that has been removed runs on for a moment without a name. */
static void put_identity(struct exposition *page, const struct topology *topology, uint32_t node_id)
{
    const struct topology_node *self = topology_find_node(topology, node_id);
    begin(page, "gauge", "node_info", "Always 1. The labels describe this node.");
    if (self != NULL) {
        const char *cluster = topology_find_cluster(topology, self->cluster_id)->name;
        put(page,
            labels_of("node=\"%s\",cluster=\"%s\",version=\"%s\"", self->config->name, cluster,
                      PACKAGE_VERSION),
            1);
    }
}

void metrics_page_serve(const struct visit *visit)
{
    const struct topology *topology = node_topology(visit->node);
    struct vitals vitals;
    node_read_vitals(visit->node, &vitals);

    char *text = NULL;
    size_t size = 0;
    struct exposition page = {.output = open_memstream(&text, &size)};
    ASSERT(page.output != NULL);
    put_identity(&page, topology, vitals.report.node_id);
    put_raft(&page, vitals.consensus);
    put_members(&page, topology, &vitals);
    put_peers(&page, topology, &vitals);
    put_replication(&page, topology, &vitals.report);
    put_storage(&page, visit->node, &vitals);
    put_timings(&page, &node_runtime(visit->node)->metrics);
    fclose(page.output);
    page_respond(visit->http, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                 bytes_of(text, size));
    free(text);
}
