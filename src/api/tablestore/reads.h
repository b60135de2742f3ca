/* reads.h: the handlers that read rows. Each table is read in the cluster that owns it. */
#ifndef ROWBOAT_API_TABLESTORE_READS_H
#define ROWBOAT_API_TABLESTORE_READS_H

#include "api/tablestore/exchange.h"

exchange_handler reads_get_row;
exchange_handler reads_get_range;
exchange_handler reads_split_points;
exchange_handler reads_batch;

#endif
