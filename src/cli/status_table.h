/* status_table.h: the JSON of GET /status, for people. A missing field is shown as "-". */
#ifndef ROWBOAT_CLI_STATUS_TABLE_H
#define ROWBOAT_CLI_STATUS_TABLE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

void status_table_print(const json_t *page, FILE *stream);

/* Whether every node answered and every cluster has a leader. */
bool status_table_is_healthy(const json_t *page);

#endif
