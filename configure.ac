AC_PREREQ([2.71])
AC_INIT([Rowboat], [0.1.0], [], [rowboat])
AC_CONFIG_SRCDIR([src/base/arena.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([RAFT], [raft >= 0.22.1], [],
    [AC_MSG_ERROR([libraft 0.22.1 or later is required. Debian 12's own 0.15 loses acknowledged
writes; install libraft-dev from bookworm-backports, as scripts/run does.])])
AC_CHECK_LIB([raft], [raft_step], [:], [AC_MSG_ERROR([this libraft lacks raft_step])], [$RAFT_LIBS])

PKG_CHECK_MODULES([LIBRARIES], [libuv sqlite3 libnghttp2 libprotobuf-c re2 openssl inih jansson
    libxxhash zlib libbsd libmicrohttpd libcurl])
PKG_CHECK_MODULES([CRITERION], [criterion], [], [AC_MSG_WARN([make check needs Criterion])])

AC_CHECK_LIB([nghttp2], [nghttp2_option_set_stream_reset_rate_limit], [:],
    [AC_MSG_ERROR([this nghttp2 cannot limit stream resets; install its security updates])],
    [$LIBRARIES_LIBS])

PKG_CHECK_VAR([PROTOBUF_C_INCLUDEDIR], [libprotobuf-c], [includedir])
AC_PATH_PROG([PROTOC], [protoc])
AC_PATH_PROG([PROTOC_GEN_C], [protoc-gen-c])
AS_IF([test -z "$PROTOC" || test -z "$PROTOC_GEN_C"],
    [AC_MSG_ERROR([protoc and protobuf-c's plugin for it are required])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_FLAGS], [-Werror])])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
    [AC_SUBST([SANITIZER_FLAGS],
        ["-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
