/* verify.c: `rowboat verify` checks that all nodes hold the same catalog and rows. */
#include <inttypes.h>

#include "cli/dialogue.h"
#include "cli/text_table.h"
#include "cli/verify_audit.h"

static const char HELP[] =
    "Usage: rowboat verify [OPTION...]\n"
    "\n"
    "Compares the catalog and every row on every node while the deployment serves, and names\n"
    "what differs. The nodes of a cluster are compared at one log position, and the clusters\n"
    "after a token.\n"
    "\n" REMOTE_HELP "\n"
    "Exits with 0 if all agree, 4 if rows differ, and otherwise 3 if a node or a cluster could\n"
    "not be compared.\n";

static const char *format_versions(json_t *versions, struct arena *arena)
{
    const char *text = "";
    const char *node;
    const json_t *version;
    json_object_foreach(versions, node, version)
    {
        text = arena_format(arena, "%s%s%s=", text, text[0] == '\0' ? "" : " ", node);
        text = json_is_null(version) ? arena_format(arena, "%sabsent", text)
                                     : arena_format(arena, "%s%" JSON_INTEGER_FORMAT, text,
                                                    json_integer_value(version));
    }
    return text;
}

static void print_differences(const json_t *differences)
{
    static const char *const HEADINGS[] = {"TABLE", "ROW", "VERSION ON EACH NODE"};
    struct text_table table = text_table_start(HEADINGS, COUNT_OF(HEADINGS));
    for (size_t index = 0; index < json_array_size(differences); index++) {
        const json_t *row = json_array_get(differences, index);
        text_table_add(&table, json_string_value(json_object_get(row, "table")));
        text_table_add(&table, json_string_value(json_object_get(row, "row")));
        text_table_add(&table, format_versions(json_object_get(row, "versions"), &table.arena));
    }
    text_table_print_and_free(&table, stdout);
    putchar('\n');
}

static void print_gaps(const json_t *gaps)
{
    for (size_t index = 0; index < json_array_size(gaps); index++) {
        const json_t *gap = json_array_get(gaps, index);
        const char *node = json_string_value(json_object_get(gap, "node"));
        const char *cause = json_string_value(json_object_get(gap, "cause"));
        if (node != NULL) {
            printf("Node %s was not compared: %s\n", node, cause);
        } else {
            printf("The clusters were not compared with each other: %s\n", cause);
        }
    }
}

static void print_verdict(const struct verdict *verdict)
{
    if (verdict->difference_count > 0) {
        print_differences(verdict->differences);
    }
    print_gaps(verdict->gaps);
    if (verdict->busy_count > 0) {
        printf("Rows that kept changing, and were compared only within each cluster: %" PRIu64 "\n",
               verdict->busy_count);
    }
    printf("%s Rows compared: %" PRIu64 ". Rows that differ: %" PRIu64 ".\n",
           json_array_size(verdict->gaps) > 0 ? "Incomplete." : "Complete.", verdict->row_count,
           verdict->difference_count);
}

static enum exit_code report(const struct verdict *verdict, bool as_json)
{
    if (as_json) {
        dialogue_print_json(json_pack("{s:I, s:I, s:I, s:O, s:O}", "rows",
                                      (json_int_t)verdict->row_count, "busy_rows",
                                      (json_int_t)verdict->busy_count, "differing_rows",
                                      (json_int_t)verdict->difference_count, "differences",
                                      verdict->differences, "gaps", verdict->gaps));
    } else {
        print_verdict(verdict);
    }
    if (verdict->difference_count > 0) {
        return EXIT_CODE_DIFFERENT;
    }
    return json_array_size(verdict->gaps) > 0 ? EXIT_CODE_DEGRADED : EXIT_CODE_OK;
}

static enum exit_code verify(struct remote *remote, const struct description *description)
{
    struct verdict verdict = verify_audit(remote, description);
    enum exit_code code = report(&verdict, remote->as_json);
    json_decref(verdict.differences);
    json_decref(verdict.gaps);
    return code;
}

static enum exit_code run_verify(char **arguments)
{
    struct remote remote = {0};
    struct description description = {0};
    struct status status;
    bool ready = remote_configure(&remote, arguments, NULL, 0, &status) &&
                 remote_connect(&remote, NULL, NULL, &status) &&
                 remote_describe(&remote, &description, &status);
    enum exit_code code = ready ? verify(&remote, &description) : subcommand_fail(&status);
    description_free(&description);
    remote_close(&remote);
    return code;
}

const struct subcommand VERIFY_SUBCOMMAND = {
    "verify",
    "check that all nodes hold the same rows",
    HELP,
    run_verify,
};
