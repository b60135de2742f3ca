#include "cli/backup_file.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <sys/stat.h>

#include "base/private_file.h"
#include "cli/dialogue.h"
#include "storage/database.h"

static const char MAGIC[16] = "Rowboat backup\n";

enum {
    BACKUP_FORMAT_VERSION = 1,
    HEADER_SIZE = sizeof MAGIC + 2 * sizeof(uint32_t) + 2 * sizeof(uint64_t),
};

/* A file on its way in or out. */
struct passage {
    const char *path;
    struct backup_summary *summary;
    struct remote *remote; /* When writing. */
    FILE *stream;
    EVP_MD_CTX *hash;
};

static struct passage begin_passage(const char *path, struct backup_summary *summary)
{
    struct passage passage = {.path = path, .summary = summary, .hash = EVP_MD_CTX_new()};
    EVP_DigestInit_ex(passage.hash, EVP_sha256(), NULL);
    return passage;
}

static bool put(struct passage *passage, struct bytes data, struct status *status)
{
    EVP_DigestUpdate(passage->hash, data.data, data.size);
    return fwrite(data.data, data.size, 1, passage->stream) == 1 ||
           FAIL(status, STATUS_INTERNAL, "cannot write %s: %m", passage->path);
}

static bool put_header(struct passage *passage, struct status *status)
{
    struct buffer header = {0};
    buffer_append(&header, bytes_of(MAGIC, sizeof MAGIC));
    buffer_put_uint32(&header, BACKUP_FORMAT_VERSION);
    buffer_put_uint32(&header, DATABASE_FORMAT_VERSION);
    buffer_put_uint64(&header, (uint64_t)passage->summary->time);
    buffer_put_uint64(&header, passage->summary->database_size);
    bool written = put(passage, buffer_bytes(&header), status);
    buffer_free(&header);
    return written;
}

static bool put_chunk(void *context, uint64_t total_size, struct bytes chunk, struct status *status)
{
    struct passage *passage = context;
    bool is_first = passage->summary->database_size == 0;
    passage->summary->database_size = total_size;
    return (!is_first || put_header(passage, status)) && put(passage, chunk, status);
}

static bool put_all(void *context, FILE *stream, struct status *status)
{
    struct passage *passage = context;
    passage->stream = stream;
    if (!download_database(passage->remote, put_chunk, passage, status)) {
        return false;
    }
    EVP_DigestFinal_ex(passage->hash, passage->summary->checksum, NULL);
    return fwrite(passage->summary->checksum, SHA256_DIGEST_LENGTH, 1, stream) == 1 ||
           FAIL(status, STATUS_INTERNAL, "cannot write %s: %m", passage->path);
}

bool backup_file_write(const char *path, struct remote *remote, struct backup_summary *summary,
                       struct status *status)
{
    summary->database_size = 0;
    struct passage passage = begin_passage(path, summary);
    passage.remote = remote;
    bool written = private_file_create_by(path, put_all, &passage, status);
    EVP_MD_CTX_free(passage.hash);
    return written;
}

static bool get(struct passage *passage, void *data, size_t size, struct status *status)
{
    if (fread(data, size, 1, passage->stream) == 1) {
        return true;
    }
    return ferror(passage->stream)
               ? FAIL(status, STATUS_INTERNAL, "cannot read %s: %m", passage->path)
               : FAIL(status, STATUS_DATA_LOSS, "%s is damaged: it is cut short", passage->path);
}

static bool check_size(const struct passage *passage, struct status *status)
{
    struct stat file;
    if (fstat(fileno(passage->stream), &file) != 0 || !S_ISREG(file.st_mode)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "%s is not a plain file", passage->path);
    }
    uint64_t expected = HEADER_SIZE + passage->summary->database_size + SHA256_DIGEST_LENGTH;
    return (uint64_t)file.st_size == expected ||
           FAIL(status, STATUS_DATA_LOSS,
                "%s is damaged: it has %jd bytes, and should have %" PRIu64, passage->path,
                (intmax_t)file.st_size, expected);
}

static bool get_header(struct passage *passage, struct status *status)
{
    uint8_t header[HEADER_SIZE];
    if (!get(passage, header, sizeof header, status)) {
        return false;
    }
    EVP_DigestUpdate(passage->hash, header, sizeof header);
    struct reader reader = reader_of(bytes_of(header, sizeof header));
    if (!bytes_equal(reader_take(&reader, sizeof MAGIC), bytes_of(MAGIC, sizeof MAGIC))) {
        return FAIL(status, STATUS_DATA_LOSS, "%s is not a Rowboat backup", passage->path);
    }
    uint32_t backup_version = reader_uint32(&reader);
    uint32_t database_version = reader_uint32(&reader);
    if (backup_version != BACKUP_FORMAT_VERSION || !database_version_is_known(database_version)) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "%s is damaged, or was written by a later release of Rowboat", passage->path);
    }
    passage->summary->time = (int64_t)reader_uint64(&reader);
    passage->summary->database_size = reader_uint64(&reader);
    return check_size(passage, status);
}

static bool get_database(struct passage *passage, database_sink *sink, void *context,
                         struct status *status)
{
    struct progress_line progress = {.label = "Restoring"};
    uint64_t size = passage->summary->database_size;
    uint8_t *space = memory_allocate(MIB);
    bool sound = true;
    for (uint64_t offset = 0; sound && offset < size; offset += MIB) {
        struct bytes chunk = bytes_of(space, MIN(size - offset, MIB));
        sound = get(passage, space, chunk.size, status) &&
                EVP_DigestUpdate(passage->hash, chunk.data, chunk.size) &&
                sink(context, size, chunk, status);
        progress_line_show_size(&progress, offset, size);
    }
    progress_line_end(&progress);
    free(space);
    return sound;
}

static bool get_checksum(struct passage *passage, struct status *status)
{
    uint8_t computed[SHA256_DIGEST_LENGTH];
    EVP_DigestFinal_ex(passage->hash, computed, NULL);
    return get(passage, passage->summary->checksum, sizeof computed, status) &&
           (memcmp(passage->summary->checksum, computed, sizeof computed) == 0 ||
            FAIL(status, STATUS_DATA_LOSS, "%s is damaged: it fails its checksum", passage->path));
}

bool backup_file_read(const char *path, database_sink *sink, void *context,
                      struct backup_summary *summary, struct status *status)
{
    FILE *stream = fopen(path, "re");
    if (stream == NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "cannot read %s: %m", path);
    }
    struct passage passage = begin_passage(path, summary);
    passage.stream = stream;
    bool sound = get_header(&passage, status) && get_database(&passage, sink, context, status) &&
                 get_checksum(&passage, status);
    EVP_MD_CTX_free(passage.hash);
    fclose(stream);
    return sound;
}
