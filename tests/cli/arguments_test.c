/* arguments_test.c: help, and command lines that are refused before anything starts. */
#include "tests/cli/expect.h"
#include "tests/support/test.h"

TEST(arguments, help_and_version)
{
    expect_run(ARGUMENTS("--help"), 0, "Usage: rowboat COMMAND");
    expect_run(ARGUMENTS("--version"), 0, "rowboat " PACKAGE_VERSION);
    expect_run(ARGUMENTS("serve", "--help"), 0, "--config FILE --node NAME");
    expect_run(ARGUMENTS("dev", "--nodes", "1", "-h"), 0, "--clusters N");
    expect_run(ARGUMENTS("status", "--help"), 0, "--json");
    expect_run(ARGUMENTS(NULL), 2, "Usage: rowboat COMMAND");
}

TEST(arguments, malformed_options_are_named)
{
    expect_run(ARGUMENTS("row"), 2, "unknown command \"row\"");
    expect_run(ARGUMENTS("serve", "--conf", "x"), 2, "unknown option \"--conf\"");
    expect_run(ARGUMENTS("serve", "\x1b[2J"), 2, "unknown option \"\\x1b[2J\"");
    expect_run(ARGUMENTS("serve", "--config"), 2, "--config needs a value");
    expect_run(ARGUMENTS("serve", "--config="), 2, "--config needs a value");
    expect_run(ARGUMENTS("serve", "--config", "--node", "a"), 2, "--config needs a value");
    expect_run(ARGUMENTS("serve", "--node=a", "--node", "b"), 2, "--node is given twice");
    expect_run(ARGUMENTS("status", "--json=yes"), 2, "--json takes no value");
}

TEST(arguments, conflicting_options_are_refused)
{
    expect_run(ARGUMENTS("serve", "--node", "a"), 2, "--config and --node go together");
    expect_run(ARGUMENTS("serve", "--config=a", "--node=b", "--data=c"), 2, "the file sets");
    expect_run(ARGUMENTS("member"), 2, "say one of list, add");
    expect_run(ARGUMENTS("member", "remove", "--json"), 2, "name must follow `remove`");
    expect_run(ARGUMENTS("member", "add", "--node=a"), 2, "needs --config and --node");
    expect_run(ARGUMENTS("cluster", "move-home", "a b"), 2, "name");
}

TEST(arguments, values_out_of_range_are_refused)
{
    expect_run(ARGUMENTS("dev", "--nodes", "2"), 2, "--nodes must be 1, 3 or 5");
    expect_run(ARGUMENTS("dev", "--nodes", "3x"), 2, "--nodes must be 1, 3 or 5");
    expect_run(ARGUMENTS("dev", "--clusters", "0"), 2, "--clusters must be a number from 1 to 8");
    expect_run(ARGUMENTS("dev", "--clusters", "9"), 2, "--clusters must be a number from 1 to 8");
    expect_run(ARGUMENTS("dev", "--port", "65536"), 2, "--port must be a number from 1 to 65535");
    expect_run(ARGUMENTS("serve", "--listen", "8086"), 2, "expected HOST:PORT");
    expect_run(ARGUMENTS("status", "--http", "http://localhost:1"), 2, "expected HOST:PORT");
}
