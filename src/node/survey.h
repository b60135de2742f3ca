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
    /* Of this node's cluster's changes. The report with the highest applied index knows best. */
    struct backlog backlogs[MAX_CLUSTERS];
    size_t backlog_count;
};

/* A report for each node of the topology as it was when the survey began. */
struct survey {
    struct node_report reports[MAX_NODES];
    size_t report_count;
};

/* Asks every node, and fills in the borrowed `survey` within a second. Never fails. */
void node_survey(struct node *node, struct survey *survey, struct request *request);

#endif
