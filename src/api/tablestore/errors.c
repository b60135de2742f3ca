#include "api/tablestore/errors.h"

#include "api/bigtable/message.h"

struct error_code error_code_of(enum status_code code)
{
    switch (code) {
    case STATUS_INVALID_ARGUMENT:
        return (struct error_code){400, "OTSParameterInvalid"};
    case STATUS_INVALID_KEY:
        return (struct error_code){400, "OTSInvalidPK"};
    case STATUS_OUTSIDE_PARTITION:
        return (struct error_code){400, "OTSDataOutOfRange"};
    case STATUS_UNAUTHENTICATED:
        return (struct error_code){403, "OTSAuthFailed"};
    case STATUS_PERMISSION_DENIED:
        return (struct error_code){403, "OTSNoPermissionAccess"};
    case STATUS_ABORTED:
        return (struct error_code){403, "OTSConditionCheckFail"};
    case STATUS_NOT_FOUND:
        return (struct error_code){404, "OTSObjectNotExist"};
    case STATUS_ALREADY_EXISTS:
        return (struct error_code){409, "OTSObjectAlreadyExist"};
    case STATUS_UNAVAILABLE:
        return (struct error_code){503, "OTSPartitionUnavailable"};
    case STATUS_RESOURCE_EXHAUSTED:
        return (struct error_code){503, "OTSServerBusy"};
    case STATUS_UNKNOWN:
    case STATUS_DEADLINE_EXCEEDED:
        return (struct error_code){503, "OTSTimeout"};
    default:
        return (struct error_code){500, "OTSInternalServerError"};
    }
}

struct status error_of_catalog_edit(const struct status *failure)
{
    struct status recoded = *failure;
    if (failure->code == STATUS_ABORTED) {
        recoded.code = STATUS_UNAVAILABLE; /* Other changes kept coming first. */
    } else if (failure->code == STATUS_FAILED_PRECONDITION) {
        recoded.code = STATUS_INVALID_ARGUMENT; /* As for a protected authorized view. */
    }
    return recoded;
}

Ots__Error error_describe(struct error_code code, const char *message)
{
    Ots__Error error = OTS__ERROR__INIT;
    error.code = field_of_string(code.name);
    error.has_message = true;
    error.message = field_of_string(message);
    return error;
}

bool error_unsupported(const char *feature, struct status *status)
{
    return FAIL_INVALID(status, "%s are not supported by Rowboat.", feature);
}

bool error_check_no_transaction(ProtobufCBinaryData transaction_id, struct status *status)
{
    return transaction_id.len == 0 || error_unsupported("Transactions", status);
}
