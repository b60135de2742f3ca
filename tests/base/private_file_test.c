/* private_file_test.c: new files appear whole, and never in place of another. */
#include <dirent.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/memory.h"
#include "base/private_file.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

/* For the rest of this test's process, the call fails as it does on FAT. */
static void withdraw_system_call(uint32_t number)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(steps), steps};
    cr_assert_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    cr_assert_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

static void check_only_file(const char *directory, const char *path, const char *expected)
{
    char *text = read_text_file(path);
    cr_assert_str_eq(text, expected);
    free(text);
    size_t count = 0;
    DIR *listing = opendir(directory);
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        count += entry->d_name[0] != '.';
    }
    closedir(listing);
    cr_assert_eq(count, 1);
}

TEST(private_file, needs_no_hard_links)
{
    withdraw_system_call(SYS_linkat);
#ifdef SYS_link
    withdraw_system_call(SYS_link);
#endif
    char *directory = test_make_directory();
    char *path = memory_format("%s/file", directory);
    struct status status;
    cr_assert(private_file_create(path, LITERAL("ours"), &status), "%s", status.message);
    cr_assert(private_file_check(path, &status));
    check_only_file(directory, path, "ours");
    free(path);
    test_remove_directory(directory);
}

static bool write_beside_a_rival(void *path, FILE *stream, struct status *status)
{
    (void)status;
    write_text_file(path, "theirs");
    return fputs("ours", stream) >= 0;
}

TEST(private_file, a_file_that_appears_meanwhile_is_kept)
{
    char *directory = test_make_directory();
    char *path = memory_format("%s/file", directory);
    struct status status;
    cr_assert_not(private_file_create_by(path, write_beside_a_rival, path, &status));
    cr_assert_eq(status.code, STATUS_ALREADY_EXISTS);
    check_only_file(directory, path, "theirs");
    free(path);
    test_remove_directory(directory);
}
