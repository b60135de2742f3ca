# Each folder lists its own sources and tests in a local.am. A layer is one static library, and
# X_LAYERS names it with those beneath it, so that an upward call fails to link.

WARNING_FLAGS = -Wall -Wextra -Wshadow -Wvla $(WERROR_FLAGS)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) -Iproto $(RAFT_CFLAGS) \
	$(filter-out -std=%,$(LIBRARIES_CFLAGS))
AM_CFLAGS = -std=c17 $(WARNING_FLAGS) -Wstrict-prototypes -Wmissing-prototypes $(SANITIZER_FLAGS)
AM_CXXFLAGS = -std=c++17 $(WARNING_FLAGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = -Wl,--as-needed
LIBS += $(RAFT_LIBS) $(LIBRARIES_LIBS) -lstdc++ -lm

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
check_LIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
TESTS =

# Automake's own "cru" makes Debian's ar warn.
ARFLAGS = cr
AM_TESTS_ENVIRONMENT = export ROWBOAT="$$PWD/rowboat";

BASE_LAYERS = libbase.a
MODEL_LAYERS = libmodel.a $(BASE_LAYERS)
CONSISTENCY_LAYERS = libconsistency.a $(MODEL_LAYERS)
STORAGE_LAYERS = libstorage.a $(CONSISTENCY_LAYERS)
NET_LAYERS = libnet.a $(BASE_LAYERS)
RAFT_LAYERS = libconsensus.a $(BASE_LAYERS)
NODE_LAYERS = libnode.a libconsensus.a libreplication.a $(STORAGE_LAYERS)
API_LAYERS = libapi.a libproto.a libnet.a $(NODE_LAYERS)

include proto/local.am
include src/base/local.am
include src/model/local.am
include src/consistency/local.am
include src/storage/local.am
include src/net/local.am
include src/replication/local.am
include src/node/raft/local.am
include src/node/local.am
include src/api/local.am
include src/cli/local.am
include tests/local.am
include tests/fuzz/local.am
include bench/local.am
include packaging/local.am

# A folder in which make builds nothing is shipped whole.
EXTRA_DIST += .ci .clang-format .clang-tidy .gitignore CONTRIBUTING.md debian docs pyproject.toml \
	scripts tests/chaos tests/clients tests/console tests/deployment tests/releases \
	$(shell find $(addprefix $(srcdir)/,bench proto src tests) -name node_modules -prune \
		-o -name README.md -print)

# Running the clients' tests leaves these in folders that are shipped whole.
dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) \( -name __pycache__ -o -name node_modules \) -prune -exec rm -r {} +

# Builds all that `make check` runs, and runs nothing.
.PHONY: test-programs
test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)
