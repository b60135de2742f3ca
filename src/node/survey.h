/* survey.h: the state of every node of the deployment, for operators. */
#ifndef ROWBOAT_NODE_SURVEY_H
#define ROWBOAT_NODE_SURVEY_H

#include "node/node.h"
#include "node/raft/consensus.h"

/* What another cluster has yet to acknowledge of one cluster's changes. */
struct backlog {
    uint32_t cluster_id;
    uint64_t records;
    int64_t lag_micros; /* The age of the oldest of them; 0 if there are none. */
};

struct node_report {
    uint32_t node_id;
    bool answered; /* If not, the rest is zero. */
    enum consensus_role role;
    uint32_t leader_id;
    uint64_t term;
    uint64_t commit_index;
    uint64_t applied_index;
    bool votes;
    bool copying; /* It is fetching a copy of the database. */
    uint32_t copied_percent;
    bool disk_full;
    struct traffic traffic; /* Since the node started. */
    /* Of this node's cluster's changes. The report with the highest applied index knows best. */
    struct backlog backlogs[MAX_CLUSTERS];
    size_t backlog_count;
};

/* A report for each node of the topology as it was when the survey began. */
struct survey {
    struct node_report reports[MAX_NODES];
    size_t report_count;
};

/* What this node can say of itself without asking. Use it within one turn of the loop. */
struct vitals {
    struct node_report report;
    const struct consensus_state *consensus;
    bool in_reach[MAX_NODES]; /* In the order of the topology's nodes. */
    uint64_t free_disk_size;
    uint64_t database_size;
    size_t buffered_size;
};

void node_read_vitals(struct node *node, struct vitals *vitals);

/* Asks every node, and fills in the borrowed `survey` within a second. Never fails. */
void node_survey(struct node *node, struct survey *survey, struct request *request);

#endif
