/* token_exchange.c: the assertion is itself a token that every node accepts, so it is handed back
 * and nothing is stored. */
#include "api/auth/token_exchange.h"

#include <jansson.h>
#include <microhttpd.h>

#define FIELD "assertion="
#define MAX_FORM_SIZE (16 * KIB)

static const char *find_assertion(struct bytes form, struct arena *arena)
{
    char *rest = form.size > MAX_FORM_SIZE ? NULL : (char *)arena_copy(arena, form).data;
    while (rest != NULL) {
        char *field = strsep(&rest, "&");
        if (strncmp(field, FIELD, strlen(FIELD)) == 0) {
            MHD_http_unescape(field);
            return field + strlen(FIELD);
        }
    }
    return "";
}

bool token_exchange(struct credentials *credentials, struct bytes form, int64_t now,
                    struct arena *arena, const char **answer_out)
{
    const char *assertion = find_assertion(form, arena);
    int64_t expiry = 0;
    struct status status;
    bool granted =
        credentials_check_assertion(credentials, bytes_of_string(assertion), now, &expiry, &status);
    json_t *answer = granted
                         ? json_pack("{s:s, s:s, s:I}", "access_token", assertion, "token_type",
                                     "Bearer", "expires_in", (json_int_t)((expiry - now) / SECOND))
                         : json_pack("{s:s, s:s}", "error", "invalid_grant", "error_description",
                                     status.message);
    char *text = json_dumps(answer, 0);
    *answer_out = arena_format(arena, "%s", text);
    free(text);
    json_decref(answer);
    return granted;
}
