/* clusters.c: nothing is stored for a cluster; the topology has it all. */
#include "api/bigtable/admin/clusters.h"

#include "api/bigtable/admin/instances.h"
#include "api/bigtable/admin/listing.h"
#include "instance_admin.pb-c.h"

static Admin__Cluster describe(const struct task *task, const struct name *instance,
                               const struct topology_cluster *cluster)
{
    Admin__Cluster message = ADMIN__CLUSTER__INIT;
    message.name = field_of_bytes(name_of_child(NAME_CLUSTER, instance->instance,
                                                bytes_of_string(cluster->name), task->arena));
    /* Clients insist on a location, so each cluster is its own. */
    message.location =
        field_of_string(arena_format(task->arena, "%.*s/locations/%s", (int)instance->project.size,
                                     (const char *)instance->project.data, cluster->name));
    message.state = ADMIN__CLUSTER__STATE__READY;
    message.default_storage_type = ADMIN__STORAGE_TYPE__SSD;
    for (size_t index = 0; index < task->topology->node_count; index++) {
        message.serve_nodes += task->topology->nodes[index].cluster_id == cluster->id;
    }
    return message;
}

bool clusters_get(struct task *task, struct status *status)
{
    const Admin__GetClusterRequest *request = task->request;
    struct name name;
    if (!name_parse(NAME_CLUSTER, bytes_of_field(request->name), &name, status)) {
        return false;
    }
    const struct topology_cluster *cluster = topology_find_cluster_by_name(task->topology, name.id);
    if (cluster == NULL) {
        return name_not_found(NAME_CLUSTER, name.whole, status);
    }
    Admin__Cluster message = describe(task, &name, cluster);
    task_respond(task, &message.base);
    return true;
}

/* Messages that follow each other on the wire merge into one. */
static void append_clusters(struct task *task, const struct name *instance)
{
    for (size_t index = 0; index < task->topology->cluster_count; index++) {
        Admin__Cluster message = describe(task, instance, &task->topology->clusters[index]);
        Admin__ListClustersResponse part = ADMIN__LIST_CLUSTERS_RESPONSE__INIT;
        part.clusters = &(Admin__Cluster *){&message};
        part.n_clusters = 1;
        message_pack(&part.base, &task->response);
    }
}

bool clusters_list(struct task *task, struct status *status)
{
    const Admin__ListClustersRequest *request = task->request;
    struct name parent;
    if (!name_parse(NAME_INSTANCE, bytes_of_field(request->parent), &parent, status)) {
        return false;
    }
    if (!instances_is_wildcard(&parent)) {
        append_clusters(task, &parent);
        return true;
    }
    struct listing instances = listing_of_children(task, NAME_INSTANCE, parent.project);
    while (listing_next(&instances)) {
        append_clusters(task, &instances.name);
    }
    return true;
}
