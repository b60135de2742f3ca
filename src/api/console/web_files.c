#include "api/console/web_files.h"

#include <microhttpd.h>

/* Has the assembler make a string of a file. local.am must list the file too. */
#define EMBED(symbol, file)                          \
    __asm__(".pushsection .rodata\n" #symbol ":\n"   \
            ".incbin \"api/console/web/" file "\"\n" \
            ".byte 0\n"                              \
            ".popsection");                          \
    extern const char symbol[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(WEB_INDEX_HTML, "index.html");
EMBED(WEB_CONSOLE_CSS, "console.css");
EMBED(WEB_ICON_SVG, "icon.svg");
EMBED(WEB_MAIN_JS, "main.js");
EMBED(WEB_DOM_JS, "dom.js");
EMBED(WEB_FORMAT_JS, "format.js");
EMBED(WEB_HISTORY_JS, "history.js");
EMBED(WEB_MAP_JS, "map.js");
EMBED(WEB_PLOT_JS, "plot.js");
EMBED(WEB_OVERVIEW_JS, "overview.js");
EMBED(WEB_TABLES_JS, "tables.js");
EMBED(WEB_ROWS_JS, "rows.js");

#define SCRIPT "text/javascript; charset=utf-8"

static const struct web_file {
    const char *path;
    const char *type;
    const char *text;
} FILES[] = {
    {"/", "text/html; charset=utf-8", WEB_INDEX_HTML},
    {"/console/console.css", "text/css; charset=utf-8", WEB_CONSOLE_CSS},
    {"/console/icon.svg", "image/svg+xml", WEB_ICON_SVG},
    {"/console/main.js", SCRIPT, WEB_MAIN_JS},
    {"/console/dom.js", SCRIPT, WEB_DOM_JS},
    {"/console/format.js", SCRIPT, WEB_FORMAT_JS},
    {"/console/history.js", SCRIPT, WEB_HISTORY_JS},
    {"/console/map.js", SCRIPT, WEB_MAP_JS},
    {"/console/plot.js", SCRIPT, WEB_PLOT_JS},
    {"/console/overview.js", SCRIPT, WEB_OVERVIEW_JS},
    {"/console/tables.js", SCRIPT, WEB_TABLES_JS},
    {"/console/rows.js", SCRIPT, WEB_ROWS_JS},
};

static const struct web_file *find_file(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(FILES); index++) {
        if (strcmp(FILES[index].path, path) == 0) {
            return &FILES[index];
        }
    }
    return NULL;
}

bool web_files_include(const char *path)
{
    return find_file(path) != NULL;
}

void web_files_serve(const struct visit *visit)
{
    const struct web_file *file = find_file(visit->message->path);
    page_respond(visit->http, MHD_HTTP_OK, file->type, bytes_of_string(file->text));
}
