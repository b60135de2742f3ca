/* web_files.h: the files of web/, which are built into the program. */
#ifndef ROWBOAT_API_CONSOLE_WEB_FILES_H
#define ROWBOAT_API_CONSOLE_WEB_FILES_H

#include "api/console/page.h"

bool web_files_include(const char *path);

/* For a path that they include. */
void web_files_serve(const struct visit *visit);

#endif
