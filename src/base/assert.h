/* assert.h: checks for programmer errors. They stay on in release builds, and never judge input. */
#ifndef ROWBOAT_BASE_ASSERT_H
#define ROWBOAT_BASE_ASSERT_H

#define ASSERT(condition) ((condition) ? (void)0 : assert_failed(#condition, __FILE__, __LINE__))
#define UNREACHABLE() assert_failed("unreachable", __FILE__, __LINE__)

/* Prints the condition and a backtrace, then aborts. */
__attribute__((noreturn, cold)) void assert_failed(const char *condition, const char *file,
                                                   int line);

#endif
