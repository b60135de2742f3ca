#include "cli/security.h"

#include <sys/stat.h>
#include <xxhash.h>

#define REVIEW_INTERVAL SECOND

enum {
    EXPIRY_WARNING_DAYS = 30
};

/* A number that changes when the file is written, replaced, or given another mode or owner. */
static uint64_t edition_of(const char *path, uint64_t seed)
{
    struct stat file = {0};
    stat(path, &file);
    const uint64_t marks[] = {file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_ctim.tv_sec,
                              (uint64_t)file.st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(marks, sizeof marks, seed);
}

static uint64_t edition_of_tls(const struct tls_files *files)
{
    return edition_of(files->authority, edition_of(files->certificate, edition_of(files->key, 0)));
}

static bool has_changed(uint64_t *known, uint64_t edition)
{
    bool changed = *known != edition;
    *known = edition;
    return changed;
}

static void report(const struct logger *logger, const char *what, bool reloaded,
                   const struct status *status)
{
    if (reloaded) {
        LOG_INFO(logger, "reloaded the %s", what);
    } else {
        LOG_WARNING(logger, "keeping the old %s: %s", what, status->message);
    }
}

static void warn_of_expiry(struct security *security, struct runtime *runtime)
{
    int days = tls_days_left(security->tls);
    if (days < EXPIRY_WARNING_DAYS && runtime_now(runtime) >= security->next_expiry_warning) {
        security->next_expiry_warning = runtime_now(runtime) + DAY;
        LOG_WARNING(&runtime->logger, "%s has %d days left; renew it with `rowboat certs --node`",
                    security->tls_files.certificate, days);
    }
}

static void review(void *context)
{
    struct security *security = context;
    struct runtime *runtime = security->review.runtime;
    struct status status;
    if (has_changed(&security->tls_edition, edition_of_tls(&security->tls_files))) {
        report(&runtime->logger, "certificates", tls_reload(security->tls, &status), &status);
    }
    if (has_changed(&security->credentials_edition, edition_of(security->credentials_path, 0))) {
        report(&runtime->logger, "credentials", credentials_reload(security->credentials, &status),
               &status);
    }
    warn_of_expiry(security, runtime);
    timer_start(&security->review, REVIEW_INTERVAL);
}

static bool suggest(const char *command, struct status *status)
{
    struct status cause = *status;
    return FAIL(status, cause.code, "%s (see `rowboat %s --help`)", cause.message, command);
}

bool security_open(struct security *security, const struct config *config, const char *node_name,
                   struct runtime *runtime, struct status *status)
{
    if (config->certificates == NULL) {
        return true;
    }
    struct arena *arena = &security->arena;
    struct key_paths own = config_key_paths(config, node_name, arena);
    security->tls_files = (struct tls_files){
        .node_name = node_name,
        .authority = config_key_paths(config, AUTHORITY_NAME, arena).certificate,
        .certificate = own.certificate,
        .key = own.key,
    };
    security->credentials_path = config->credentials;
    security->tls_edition = edition_of_tls(&security->tls_files);
    security->credentials_edition = edition_of(config->credentials, 0);
    if (!tls_open(&security->tls_files, &security->tls, status)) {
        return suggest("certs", status);
    }
    if (!credentials_open(config->credentials, &security->credentials, status)) {
        return suggest("principal", status);
    }
    timer_init(&security->review, runtime, review, security);
    timer_start(&security->review, REVIEW_INTERVAL);
    return true;
}

void security_close(struct security *security)
{
    if (security->credentials != NULL) {
        timer_stop(&security->review);
        credentials_close(security->credentials);
    }
    if (security->tls != NULL) {
        tls_close(security->tls);
    }
    arena_free(&security->arena);
}
