/* table_calls.h: the handlers that create, describe, change and delete tables. */
#ifndef ROWBOAT_API_TABLESTORE_TABLE_CALLS_H
#define ROWBOAT_API_TABLESTORE_TABLE_CALLS_H

#include "api/tablestore/exchange.h"

exchange_handler table_calls_create;
exchange_handler table_calls_list;
exchange_handler table_calls_describe;
exchange_handler table_calls_update;
exchange_handler table_calls_delete;

#endif
