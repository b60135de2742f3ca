/* writes.h: the handlers that write rows. Each table's rows become one command, which runs in the
 * cluster that owns the table. */
#ifndef ROWBOAT_API_TABLESTORE_WRITES_H
#define ROWBOAT_API_TABLESTORE_WRITES_H

#include "api/tablestore/exchange.h"

exchange_handler writes_put_row;
exchange_handler writes_update_row;
exchange_handler writes_delete_row;
exchange_handler writes_batch;

#endif
