#include "tests/simulation/tokens.h"

static void checked(struct call *call, const struct status *failure, struct bytes result)
{
    struct token *token = CONTAINER_OF(call, struct token, call);
    struct world *world = call->world;
    token->busy = false;
    if (failure != NULL) {
        VERIFY(world, failure->code != STATUS_INVALID_ARGUMENT, "a sound token is refused: %s",
               failure->message);
        return;
    }
    token->consistent = result.data[0] == 1;
    world_count(world, token->consistent ? FEAT_TOKEN_CONSISTENT : FEAT_TOKEN_NOT_YET);
    world_trace(world, "%s says %s to token %s", call->host->name, token->consistent ? "yes" : "no",
                token->text.data);
    /* A forsaken cluster is no longer part of the deployment, though it may not know. */
    if (token->consistent && !world->oracle.clusters[call->host->cluster_id].forsaken) {
        oracle_verify_spread(world, &token->covered, "a token is consistent");
    }
}

static void check(struct host *host, const struct table *table, struct token *token)
{
    token->busy = true;
    node_check_token(host->node, table, token->text, TOKEN_EVERY_CLUSTER,
                     call_begin(&token->call, host, checked));
    workload_maybe_cancel(&token->call);
}

static void generated(struct call *call, const struct status *failure, struct bytes text)
{
    struct token *token = CONTAINER_OF(call, struct token, call);
    if (failure != NULL) {
        return;
    }
    token->text = arena_copy(&call->world->arena, text);
    world_trace(call->world, "%s issues token %s", call->host->name, token->text.data);
    const struct table *table =
        catalog_find_table_by_id(node_catalog(call->host->node), token->table_id);
    if (table != NULL) {
        check(call->host, table, token);
    }
}

void token_generate(struct host *host, const struct table *table)
{
    struct world *world = host->world;
    struct token *token = ARENA_NEW(&world->arena, struct token);
    token->table_id = table->id;
    token->covered = world->oracle.promised;
    SLIST_INSERT_HEAD(&world->workload->tokens, token, link);
    node_generate_token(host->node, table, call_begin(&token->call, host, generated));
    workload_maybe_cancel(&token->call);
}

void token_check(struct host *host, const struct table *table)
{
    struct token *token;
    SLIST_FOREACH (token, &host->world->workload->tokens, link) {
        if (token->table_id == table->id && token->text.size > 0 && !token->busy &&
            !token->consistent) {
            check(host, table, token);
            return;
        }
    }
}
