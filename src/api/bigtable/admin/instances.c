/* instances.c: an instance is a namespace that spans every cluster of the deployment. */
#include "api/bigtable/admin/instances.h"

#include <ctype.h>

#include "api/bigtable/admin/listing.h"
#include "api/bigtable/admin/tables.h"
#include "api/bigtable/admin/update_mask.h"
#include "api/bigtable/app_profile.h"

enum {
    MIN_ID_SIZE = 6,
    MAX_ID_SIZE = 33,
    MAX_LABELS = 64,
    MAX_LABEL_LENGTH = 63,
};

enum {
    FIELD_DISPLAY_NAME = 1 << 0,
    FIELD_TYPE = 1 << 1,
    FIELD_LABELS = 1 << 2,
};

static const struct mask_path instance_paths[] = {
    {"display_name", FIELD_DISPLAY_NAME},
    {"type", FIELD_TYPE},
    {"labels", FIELD_LABELS},
    {NULL, 0},
};

bool instances_is_wildcard(const struct name *instance)
{
    return bytes_equal(instance->id, bytes_of_string("-"));
}

/* Only CreateInstance is this strict: programs written for the emulator use ids such as "i". */
static bool check_new_id(struct bytes id, struct status *status)
{
    bool valid = id.size >= MIN_ID_SIZE && id.size <= MAX_ID_SIZE && islower(id.data[0]) &&
                 id.data[id.size - 1] != '-';
    for (size_t index = 0; valid && index < id.size; index++) {
        valid = islower(id.data[index]) || isdigit(id.data[index]) || id.data[index] == '-';
    }
    return valid || FAIL(status, STATUS_INVALID_ARGUMENT,
                         "Instance id '%s' is invalid: it must match [a-z][-a-z0-9]+[a-z0-9] and "
                         "have %d to %d characters",
                         bytes_quote(id).text, MIN_ID_SIZE, MAX_ID_SIZE);
}

static size_t count_characters(ProtobufCBinaryData utf8)
{
    size_t count = 0;
    for (size_t index = 0; index < utf8.len; index++) {
        count += (utf8.data[index] & 0xc0) != 0x80;
    }
    return count;
}

static bool check_label(const Admin__Instance__LabelsEntry *label, struct status *status)
{
    if (label->key.len == 0 || count_characters(label->key) > MAX_LABEL_LENGTH ||
        count_characters(label->value) > MAX_LABEL_LENGTH) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "Label '%s' is invalid: a key has 1 to %d characters, and a value up to %d",
                    bytes_quote(bytes_of_field(label->key)).text, MAX_LABEL_LENGTH,
                    MAX_LABEL_LENGTH);
    }
    return message_check_text(label->key, "A label's key", status) &&
           message_check_text(label->value, "A label's value", status);
}

static bool check_instance(const Admin__Instance *instance, struct status *status)
{
    if (instance->n_labels > MAX_LABELS) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "An instance may have at most %d labels",
                    MAX_LABELS);
    }
    for (size_t index = 0; index < instance->n_labels; index++) {
        if (!check_label(instance->labels[index], status)) {
            return false;
        }
    }
    return message_check_text(instance->display_name, "display_name", status);
}

/* Fills in the defaults, stores the instance and leaves it with its name. */
static bool store(struct task *task, const struct name *name, Admin__Instance *instance,
                  struct status *status)
{
    if (!check_instance(instance, status)) {
        return false;
    }
    if (instance->display_name.len == 0) {
        instance->display_name = field_of_bytes(name->id);
    }
    if (instance->type == ADMIN__INSTANCE__TYPE__TYPE_UNSPECIFIED) {
        instance->type = ADMIN__INSTANCE__TYPE__PRODUCTION;
    }
    instance->name.len = 0;
    task_store(task, NAME_INSTANCE, name->whole, &instance->base);
    instance->name = field_of_bytes(name->whole);
    return true;
}

/* `only_cluster` is as for app_profile_default(). */
static bool store_new(struct task *task, const struct name *name, Admin__Instance *instance,
                      const struct topology_cluster *only_cluster, struct status *status)
{
    instance->state = ADMIN__INSTANCE__STATE__READY;
    instance->create_time = message_create(&pb__timestamp__descriptor, task->arena);
    instance->create_time->seconds = task->now / SECOND;
    instance->create_time->nanos = (int32_t)(task->now % SECOND * 1000);
    struct bytes profile_name = name_of_child(NAME_APP_PROFILE, name->whole,
                                              bytes_of_string(DEFAULT_APP_PROFILE_ID), task->arena);
    task_store(task, NAME_APP_PROFILE, profile_name,
               &app_profile_default(only_cluster, task->arena)->base);
    return store(task, name, instance, status);
}

bool instances_ensure(struct task *task, struct bytes name, struct status *status)
{
    if (stored_exists(task->catalog, NAME_INSTANCE, name, task->arena)) {
        return true;
    }
    struct name parsed;
    if (!name_parse(NAME_INSTANCE, name, &parsed, status)) {
        return false;
    }
    if (instances_is_wildcard(&parsed)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "The instance id '-' is only for listing");
    }
    Admin__Instance instance = ADMIN__INSTANCE__INIT;
    return store_new(task, &parsed, &instance, app_profile_only_cluster(task->topology), status);
}

/* The clusters are the deployment's, so refuse a request that they would fall short of. */
static bool check_clusters(const Admin__CreateInstanceRequest *request,
                           const struct topology *topology, struct status *status)
{
    if (request->n_clusters == 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "An instance needs at least one cluster");
    }
    if (request->n_clusters > topology->cluster_count) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "The instance asks for %zu clusters, and this deployment has %zu",
                    request->n_clusters, topology->cluster_count);
    }
    for (size_t index = 0; index < request->n_clusters; index++) {
        const Admin__Cluster *cluster = request->clusters[index]->value;
        if (cluster != NULL && cluster->encryption_config != NULL &&
            cluster->encryption_config->kms_key_name.len > 0) {
            return FAIL(status, STATUS_UNIMPLEMENTED, "Rowboat does not encrypt its data");
        }
    }
    return true;
}

/* A program that asks for one cluster expects transactions through its default profile. */
static const struct topology_cluster *only_cluster_of(const Admin__CreateInstanceRequest *request,
                                                      const struct topology *topology)
{
    if (request->n_clusters > 1) {
        return NULL;
    }
    const struct topology_cluster *named =
        topology_find_cluster_by_name(topology, bytes_of_field(request->clusters[0]->key));
    return named != NULL ? named : topology_find_cluster(topology, topology->home_cluster_id);
}

bool instances_create(struct task *task, struct status *status)
{
    const Admin__CreateInstanceRequest *request = task->request;
    if (request->instance == NULL) {
        return task_refuse_missing("instance", status);
    }
    struct name name;
    if (!name_join(NAME_INSTANCE, bytes_of_field(request->parent),
                   bytes_of_field(request->instance_id), task->arena, &name, status) ||
        !check_new_id(name.id, status) || !check_clusters(request, task->topology, status)) {
        return false;
    }
    if (stored_exists(task->catalog, NAME_INSTANCE, name.whole, task->arena)) {
        return name_already_exists(NAME_INSTANCE, name.whole, status);
    }
    Admin__Instance instance = *request->instance;
    if (!store_new(task, &name, &instance, only_cluster_of(request, task->topology), status)) {
        return false;
    }
    task_respond(task, &instance.base);
    task_wrap_in_operation(task, &admin__create_instance_metadata__descriptor, name.whole);
    return true;
}

/* Returns NULL on failure. */
static Admin__Instance *load(const struct task *task, struct bytes text, struct name *name,
                             struct status *status)
{
    if (!name_parse(NAME_INSTANCE, text, name, status)) {
        return NULL;
    }
    Admin__Instance *instance =
        stored_find(task->catalog, NAME_INSTANCE, text, task->arena, status);
    if (instance != NULL) {
        instance->name = field_of_bytes(text);
    }
    return instance;
}

bool instances_report(struct task *task, struct bytes name, struct status *status)
{
    struct name parsed;
    const Admin__Instance *instance = load(task, name, &parsed, status);
    if (instance == NULL) {
        return false;
    }
    task_respond(task, &instance->base);
    return true;
}

bool instances_get(struct task *task, struct status *status)
{
    const Admin__GetInstanceRequest *request = task->request;
    return instances_report(task, bytes_of_field(request->name), status);
}

bool instances_list(struct task *task, struct status *status)
{
    const Admin__ListInstancesRequest *request = task->request;
    struct name name;
    if (!name_parse(NAME_PROJECT, bytes_of_field(request->parent), &name, status)) {
        return false;
    }
    struct listing listing = listing_of_children(task, NAME_INSTANCE, name.whole);
    while (listing_next(&listing)) {
        Admin__Instance *instance = load(task, listing.name.whole, &name, status);
        if (instance == NULL) {
            return false;
        }
        /* Messages that follow each other on the wire merge into one. */
        Admin__ListInstancesResponse part = ADMIN__LIST_INSTANCES_RESPONSE__INIT;
        part.instances = &instance;
        part.n_instances = 1;
        message_pack(&part.base, &task->response);
    }
    return true;
}

static bool update(struct task *task, const Admin__Instance *wanted, unsigned fields,
                   struct status *status)
{
    struct name name;
    Admin__Instance *instance = load(task, bytes_of_field(wanted->name), &name, status);
    if (instance == NULL) {
        return false;
    }
    if (fields & FIELD_DISPLAY_NAME) {
        instance->display_name = wanted->display_name;
    }
    if (fields & FIELD_TYPE) {
        instance->type = wanted->type;
    }
    if (fields & FIELD_LABELS) {
        instance->labels = wanted->labels;
        instance->n_labels = wanted->n_labels;
    }
    if (!store(task, &name, instance, status)) {
        return false;
    }
    task_respond(task, &instance->base);
    return true;
}

bool instances_update(struct task *task, struct status *status)
{
    return update(task, task->request, FIELD_DISPLAY_NAME | FIELD_TYPE, status);
}

bool instances_update_partly(struct task *task, struct status *status)
{
    const Admin__PartialUpdateInstanceRequest *request = task->request;
    if (request->instance == NULL) {
        return task_refuse_missing("instance", status);
    }
    unsigned fields;
    if (!update_mask_parse(request->update_mask, instance_paths, NULL, &fields, status) ||
        !update(task, request->instance, fields, status)) {
        return false;
    }
    task_wrap_in_operation(task, &admin__update_instance_metadata__descriptor,
                           bytes_of_field(request->instance->name));
    return true;
}

bool instances_delete(struct task *task, struct status *status)
{
    const Admin__DeleteInstanceRequest *request = task->request;
    struct name name;
    if (load(task, bytes_of_field(request->name), &name, status) == NULL) {
        return false;
    }
    struct listing tables = listing_of_children(task, NAME_TABLE, name.whole);
    while (listing_next(&tables)) {
        if (!tables_delete_one(task, tables.name.whole, status)) {
            return false;
        }
    }
    struct listing profiles = listing_of_children(task, NAME_APP_PROFILE, name.whole);
    while (listing_next(&profiles)) {
        catalog_change_delete_resource(task->change, profiles.name.whole);
    }
    catalog_change_delete_resource(task->change,
                                   stored_key(NAME_INSTANCE, name.whole, task->arena));
    return true;
}
