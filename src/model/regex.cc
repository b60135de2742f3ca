/* regex.cc: the bridge to RE2, and Rowboat's only C++. */
#include "model/regex.h"

#include <re2/re2.h>

struct regex : RE2 {
    using RE2::RE2;
};

static re2::StringPiece view(const void *data, size_t size)
{
    return {size == 0 ? "" : static_cast<const char *>(data), size};
}

struct regex *regex_create(const void *pattern, size_t size, size_t memory_limit)
{
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    options.set_never_capture(true);
    options.set_max_mem(static_cast<int64_t>(memory_limit));
    return new regex(view(pattern, size), options);
}

void regex_destroy(struct regex *regex)
{
    delete regex;
}

const char *regex_error(const struct regex *regex)
{
    return regex->ok() ? nullptr : regex->error().c_str();
}

bool regex_matches(const struct regex *regex, const void *subject, size_t size)
{
    return RE2::FullMatch(view(subject, size), *regex);
}
