#include "node/machine/clusters.h"

#include "node/machine/effects.h"
#include "node/machine/spaces.h"

enum {
    FIRST_HOME_ID = 1
};

void clusters_found(struct machine *machine, const struct topology *topology, uint32_t own_id)
{
    machine->deployment_id = topology->deployment_id;
    machine->topology_version = 0;
    machine->last_cluster_id = topology->founding_cluster_count;
    machine->home_id = FIRST_HOME_ID;
    machine->leaving = false;
    machine->ledger = (struct ledger){.own_id = own_id};
    for (uint32_t cluster_id = 1; cluster_id <= machine->last_cluster_id; cluster_id++) {
        ledger_add(&machine->ledger, cluster_id);
    }
    /* A later cluster's log starts from a copy, which will replace this state. */
    if (own_id > machine->last_cluster_id) {
        ledger_add(&machine->ledger, own_id);
    }
}

static void forget_old_topology(struct machine *machine)
{
    struct catalog_change change;
    catalog_change_begin(&change, machine->catalog);
    catalog_change_delete_resource(&change, bytes_of_string(TOPOLOGY_RESOURCE));
    catalog_change_move_tables(&change, machine->catalog, 0, machine->home_id);
    struct buffer encoded = {0};
    catalog_change_encode(&change, &encoded);
    effects_change_catalog(machine, buffer_bytes(&encoded));
    buffer_free(&encoded);
    catalog_change_free(&change);
}

/* Every cluster of a restored deployment starts from the same rows, so all of them are stable. */
static void restore_deployment(struct machine *machine, const struct topology *topology,
                               uint32_t own_id)
{
    clusters_found(machine, topology, own_id);
    for (size_t index = 0; index < machine->ledger.count; index++) {
        machine->ledger.accounts[index].stable_stamp = machine->latest_stamp;
    }
    store_delete_state_range(machine->store, space_range(&machine->scratch, STATE_CHANGE_LOG));
    forget_old_topology(machine);
}

bool clusters_adopt_copy(struct machine *machine, const struct topology *topology, uint32_t own_id,
                         struct status *status)
{
    struct ledger *ledger = &machine->ledger;
    if (machine->deployment_id != topology->deployment_id) {
        restore_deployment(machine, topology, own_id);
    } else if (ledger->own_id == own_id) {
        return true;
    } else if (ledger_is_member(ledger, own_id)) {
        ledger_inherit(ledger, own_id);
        machine->leaving = false;
    } else {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "the database was copied before this cluster was added; empty the data "
                    "directory and run `rowboat cluster add` again");
    }
    sessions_free(&machine->sessions);
    return true;
}

static void follow(struct machine *machine, const struct topology *topology, struct log_place place)
{
    struct ledger *ledger = &machine->ledger;
    for (size_t index = 0; index < topology->cluster_count; index++) {
        if (topology->clusters[index].id > machine->last_cluster_id) {
            ledger_add(ledger, topology->clusters[index].id);
        }
    }
    for (size_t index = 0; index < ledger->count; index++) {
        uint32_t cluster_id = ledger->accounts[index].cluster_id;
        if (topology_find_cluster(topology, cluster_id) == NULL) {
            ledger_expel(ledger, cluster_id, place);
        }
    }
    const struct topology_cluster *own = topology_find_cluster(topology, ledger->own_id);
    machine->leaving = own == NULL || own->leaving;
    machine->last_cluster_id = topology->last_cluster_id;
    machine->home_id = topology->home_cluster_id;
    machine->topology_version = topology->version;
}

void clusters_follow_catalog(struct machine *machine, struct log_place place)
{
    const struct resource *resource =
        catalog_find_resource(machine->catalog, bytes_of_string(TOPOLOGY_RESOURCE));
    struct arena arena = {0};
    struct topology topology;
    if (resource != NULL && topology_decode(resource->contents, &arena, &topology) &&
        topology.version > machine->topology_version) {
        follow(machine, &topology, place);
    }
    arena_free(&arena);
}
