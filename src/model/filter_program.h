/* filter_program.h: the compiled form of a filter, shared by the files that build and run it.
 *
 * Every filter keeps cells in order, so none has to hold a row. A program is a graph of steps
 * through which one cell at a time travels: a chain is a path, an interleave sends the cell down
 * each of its branches, and a condition down one. A cell that runs off the end has passed. */
#ifndef ROWBOAT_MODEL_FILTER_PROGRAM_H
#define ROWBOAT_MODEL_FILTER_PROGRAM_H

#include "model/column_set.h"
#include "model/filter.h"
#include "model/filter_pattern.h"

/* In order of how far they reach. */
enum hint_kind {
    HINT_NEXT_CELL,
    HINT_NEXT_COLUMN,
    HINT_SEEK_QUALIFIER, /* To the target's qualifier, later in this family. */
    HINT_NEXT_FAMILY,
    HINT_SEEK_FAMILY, /* To the target, in a later family. */
    HINT_END_ROW,
};

struct column_name {
    struct bytes family;
    struct bytes qualifier;
};

/* A step's promise that the cells after this one, up to some place, would change nothing in the
 * output if they were sent to it. */
struct hint {
    enum hint_kind kind;
    const struct column_name *target;
};

struct verdict {
    bool passes;
    enum hint_kind hint; /* Any seek is to the step's own target. */
};

/* A child of an interleave or a condition. */
struct branch {
    struct step *entry;       /* For a child without steps, whatever follows it. */
    const struct step *first; /* The child's own steps are those from `first` up to `end`. */
    const struct step *end;
};

enum condition_branch {
    BRANCH_PREDICATE,
    BRANCH_TRUE,
    BRANCH_FALSE,
};

struct step {
    enum filter_kind kind; /* Never a chain or pass-all, which need no step. */
    const struct filter *filter;
    struct step *next;       /* NULL at the end of the program, and of a predicate. */
    struct branch *branches; /* One for each child. They lead on to `next`. */
    struct pattern pattern;
    struct column_set columns;
    struct column_name target; /* The first column that can pass; in a set, the next that can. */
    struct bytes row_prefix;   /* Starts the key of any row with output by way of this step. */

    /* Settled for each row: the answer of a key pattern, a sample or a predicate. */
    bool holds;

    /* Reset for each pass over a row. */
    uint32_t group_number; /* The family or column that `count` and `verdict` are about. */
    int64_t count;
    struct verdict verdict;
};

struct filter_program {
    struct arena arena; /* Holds the program itself. */
    /* A step comes after all that can feed it, and a condition after its predicate. */
    struct step *steps;
    size_t step_count;
    struct step *entry; /* NULL passes everything. */
    bool samples_rows;
    struct buffer next_family; /* Scratch space for seeking. */
};

/* For a family pattern, a qualifier pattern, a column range or a column set. */
struct verdict step_judge_column(struct step *step, const struct cell *cell);

/* For a value pattern, range or bitmask. The first says whether a value of that size can pass, so
 * that a large one is not loaded in vain. */
bool step_accepts_value_size(const struct step *step, size_t size);
bool step_accepts_value(const struct step *step, struct bytes value);

#endif
