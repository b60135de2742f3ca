/* errors.h: how a status reaches a Tablestore client.
 *
 * SDKs resend any write after OTSPartitionUnavailable or OTSServerBusy, so those two stand only for
 * the statuses that mean "not applied". An unknown outcome is OTSTimeout. */
#ifndef ROWBOAT_API_TABLESTORE_ERRORS_H
#define ROWBOAT_API_TABLESTORE_ERRORS_H

#include "base/status.h"
#include "tablestore.pb-c.h"

/* Codes that the node does not use for rows, and that stand here for errors of Tablestore's own. */
#define STATUS_INVALID_KEY STATUS_OUT_OF_RANGE
#define STATUS_OUTSIDE_PARTITION STATUS_FAILED_PRECONDITION

#define FAIL_INVALID(status, ...) FAIL(status, STATUS_INVALID_ARGUMENT, __VA_ARGS__)

struct error_code {
    unsigned http_code;
    const char *name;
};

struct error_code error_code_of(enum status_code code);

/* Recodes the failures that would read as a row's failed condition or wrong partition. */
struct status error_of_catalog_edit(const struct status *failure);

/* Borrows the message. */
Ots__Error error_describe(struct error_code code, const char *message);

/* Fills in the status for a feature that Rowboat lacks, and returns false. */
bool error_unsupported(const char *feature, struct status *status);

bool error_check_no_transaction(ProtobufCBinaryData transaction_id, struct status *status);

#endif
