/* filter_compile.c: turns a tree of filters into a graph of steps.
 *
 * The graph is built from the output backwards, so that each step's successor already exists. Steps
 * are taken from the end of their array, which leaves them in the order in which cells flow. */
#include "model/filter_check.h"
#include "model/filter_program.h"

/* RE2 may use this much for one pattern, and for all the patterns of a program. */
#define PATTERN_MEMORY_LIMIT (4 * MIB)
#define PROGRAM_MEMORY_LIMIT (16 * MIB)

static struct step *build(struct filter_program *program, const struct filter *filter,
                          struct step *next);

static struct bytes row_prefix_of(const struct step *step)
{
    return step == NULL ? BYTES_EMPTY : step->row_prefix;
}

static struct bytes shared_row_prefix(const struct branch *branches, size_t count)
{
    struct bytes shared = row_prefix_of(branches[0].entry);
    for (size_t index = 1; index < count; index++) {
        struct bytes other = row_prefix_of(branches[index].entry);
        size_t size = 0;
        while (size < MIN(shared.size, other.size) && shared.data[size] == other.data[size]) {
            size++;
        }
        shared.size = size;
    }
    return shared;
}

static struct step *add_step(struct filter_program *program, const struct filter *filter,
                             struct step *next)
{
    program->step_count++;
    struct step *step = --program->steps;
    *step = (struct step){
        .kind = filter->kind,
        .filter = filter,
        .next = next,
        .row_prefix = row_prefix_of(next),
    };
    return step;
}

static struct branch build_branch(struct filter_program *program, const struct filter *filter,
                                  struct step *next)
{
    struct branch branch = {.end = program->steps};
    branch.entry = build(program, filter, next);
    branch.first = program->steps;
    return branch;
}

static struct step *build_chain(struct filter_program *program, const struct filter *chain,
                                struct step *next)
{
    for (size_t index = chain->child_count; index-- > 0;) {
        next = build(program, &chain->children[index], next);
    }
    return next;
}

static struct step *build_interleave(struct filter_program *program,
                                     const struct filter *interleave, struct step *next)
{
    struct branch *branches = ARENA_ARRAY(&program->arena, struct branch, interleave->child_count);
    for (size_t index = interleave->child_count; index-- > 0;) {
        branches[index] = build_branch(program, &interleave->children[index], next);
    }
    struct step *step = add_step(program, interleave, next);
    step->branches = branches;
    step->row_prefix = shared_row_prefix(branches, interleave->child_count);
    return step;
}

static struct step *build_condition(struct filter_program *program, const struct filter *condition,
                                    struct step *next)
{
    const struct filter *children = condition->children;
    struct branch *branches = ARENA_ARRAY(&program->arena, struct branch, condition->child_count);
    branches[BRANCH_FALSE] = build_branch(program, &children[BRANCH_FALSE], next);
    branches[BRANCH_TRUE] = build_branch(program, &children[BRANCH_TRUE], next);
    struct step *step = add_step(program, condition, next);
    branches[BRANCH_PREDICATE] = build_branch(program, &children[BRANCH_PREDICATE], NULL);
    step->branches = branches;
    step->row_prefix = shared_row_prefix(&branches[BRANCH_TRUE], 2);
    return step;
}

static bool has_pattern(enum filter_kind kind)
{
    return kind == FILTER_ROW_KEY_REGEX || kind == FILTER_FAMILY_REGEX ||
           kind == FILTER_QUALIFIER_REGEX || kind == FILTER_VALUE_REGEX;
}

static struct step *build_leaf(struct filter_program *program, const struct filter *filter,
                               struct step *next)
{
    struct step *step = add_step(program, filter, next);
    if (has_pattern(filter->kind)) {
        step->pattern = pattern_analyse(filter->text, &program->arena);
    }
    switch (filter->kind) {
    case FILTER_SINK:
        step->row_prefix = BYTES_EMPTY;
        break;
    case FILTER_ROW_KEY_REGEX:
        if (step->pattern.prefix.size > step->row_prefix.size) {
            step->row_prefix = step->pattern.prefix;
        }
        break;
    case FILTER_ROW_SAMPLE:
        program->samples_rows = true;
        break;
    case FILTER_FAMILY_REGEX:
        step->target.family = step->pattern.prefix;
        break;
    case FILTER_QUALIFIER_REGEX:
        step->target.qualifier = step->pattern.prefix;
        break;
    case FILTER_COLUMN_RANGE:
        step->target.family = filter->text;
        step->target.qualifier =
            filter->start.kind == BOUND_NONE ? BYTES_EMPTY : filter->start.value;
        break;
    case FILTER_COLUMN_SET:
        step->columns = column_set_decode(filter->text, &program->arena);
        break;
    default:
        break;
    }
    return step;
}

/* Returns the way in to `filter`, whose output goes to `next`. */
static struct step *build(struct filter_program *program, const struct filter *filter,
                          struct step *next)
{
    switch (filter->kind) {
    case FILTER_PASS_ALL:
        return next;
    case FILTER_CHAIN:
        return build_chain(program, filter, next);
    case FILTER_INTERLEAVE:
        return build_interleave(program, filter, next);
    case FILTER_CONDITION:
        return build_condition(program, filter, next);
    default:
        return build_leaf(program, filter, next);
    }
}

static bool compile_patterns(struct filter_program *program, struct status *status)
{
    size_t count = 0;
    for (size_t index = 0; index < program->step_count; index++) {
        count += program->steps[index].pattern.tail == TAIL_COMPLEX;
    }
    size_t memory_limit = MIN(PATTERN_MEMORY_LIMIT, PROGRAM_MEMORY_LIMIT / MAX(count, 1));
    for (size_t index = 0; index < program->step_count; index++) {
        struct pattern *pattern = &program->steps[index].pattern;
        if (pattern->tail == TAIL_COMPLEX && !pattern_compile(pattern, memory_limit, status)) {
            return false;
        }
    }
    return true;
}

bool filter_compile(const struct filter *filter, struct filter_program **program_out,
                    struct status *status)
{
    size_t filter_count = 0;
    if (!filter_check(filter, &filter_count, status)) {
        return false;
    }
    struct arena arena = {0};
    struct filter_program *program = ARENA_NEW(&arena, struct filter_program);
    struct step *steps = arena_allocate(&arena, filter_count * sizeof *steps);
    program->arena = arena;
    program->steps = steps + filter_count;
    program->entry = build(program, filter, NULL);
    if (!compile_patterns(program, status)) {
        filter_program_free(program);
        return false;
    }
    *program_out = program;
    return true;
}

void filter_program_free(struct filter_program *program)
{
    if (program == NULL) {
        return;
    }
    for (size_t index = 0; index < program->step_count; index++) {
        pattern_free(&program->steps[index].pattern);
    }
    buffer_free(&program->next_family);
    struct arena arena = program->arena;
    arena_free(&arena);
}

struct bytes filter_row_prefix(const struct filter_program *program)
{
    return row_prefix_of(program->entry);
}

size_t filter_cost(const struct filter_program *program)
{
    return MAX(program->step_count, 1);
}

bool filter_samples_rows(const struct filter_program *program)
{
    return program->samples_rows;
}
