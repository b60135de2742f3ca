/* filter_run.c: sends the cells of a row through a program, and skips those that cannot matter.
 *
 * A condition needs its predicate's answer before its first cell. So each condition in turn is
 * settled by a probe: a pass that follows only the paths to that condition, goes on into its
 * predicate, and ends when a cell comes out. The last pass gives the output. */
#include "base/assert.h"
#include "model/filter_program.h"

#define HINT(hint_kind) ((struct hint){hint_kind, NULL})

enum outcome {
    OUTCOME_OPEN,
    OUTCOME_STOPPED, /* By the output, or by a probe's find. */
    OUTCOME_TOO_MUCH_WORK,
};

/* One pass over a row. */
struct pass {
    struct filter_program *program;
    struct cell_source *source;
    const struct filter_output *output;
    const struct step *probed; /* The condition being settled, or NULL in the last pass. */
    enum outcome outcome;

    const struct cell *cell;
    struct bytes value; /* The cell's, with its data once loaded. */
    int steps_left;     /* For this cell. */
};

/* What the steps so far have done to the cell. Interleaves make copies that differ only in this. */
struct changes {
    const struct bytes *label;
    bool stripped;
};

static struct hint follow(struct pass *pass, struct step *step, struct changes changes);

static struct bytes load_value(struct pass *pass)
{
    if (pass->value.data == NULL && pass->value.size > 0) {
        pass->value = pass->source->load_value(pass->source);
    }
    return pass->value;
}

static struct hint deliver(struct pass *pass, struct changes changes)
{
    if (pass->probed != NULL) {
        pass->outcome = OUTCOME_STOPPED;
        return HINT(HINT_END_ROW);
    }
    struct cell cell = *pass->cell;
    if (changes.stripped) {
        cell.value = BYTES_EMPTY;
    } else if (!pass->output->ignores_values) {
        cell.value = load_value(pass);
    }
    if (changes.label != NULL) {
        cell.label = *changes.label;
    }
    if (!pass->output->emit(pass->output->context, &cell)) {
        pass->outcome = OUTCOME_STOPPED;
    }
    return HINT(HINT_NEXT_CELL);
}

static struct hint nearer_hint(struct hint left, struct hint right)
{
    int order = COMPARE(left.kind, right.kind);
    if (order == 0 && left.kind == HINT_SEEK_FAMILY) {
        order = bytes_compare(left.target->family, right.target->family);
    }
    if (order == 0 && (left.kind == HINT_SEEK_FAMILY || left.kind == HINT_SEEK_QUALIFIER)) {
        order = bytes_compare(left.target->qualifier, right.target->qualifier);
    }
    return order <= 0 ? left : right;
}

/* The branch of `step` that holds the condition being settled, if any does. */
static const struct branch *probed_branch(const struct pass *pass, const struct step *step)
{
    for (size_t index = 0; pass->probed != NULL && index < step->filter->child_count; index++) {
        const struct branch *branch = &step->branches[index];
        if (pass->probed >= branch->first && pass->probed < branch->end) {
            return branch;
        }
    }
    return NULL;
}

static struct hint follow_interleave(struct pass *pass, const struct step *step,
                                     struct changes changes)
{
    const struct branch *only = probed_branch(pass, step);
    if (only != NULL) {
        return follow(pass, only->entry, changes);
    }
    struct hint hint = HINT(HINT_END_ROW);
    size_t count = step->filter->child_count;
    for (size_t index = 0; index < count && pass->outcome == OUTCOME_OPEN; index++) {
        hint = nearer_hint(hint, follow(pass, step->branches[index].entry, changes));
    }
    return hint;
}

static struct hint follow_condition(struct pass *pass, const struct step *step,
                                    struct changes changes)
{
    const struct branch *predicate = &step->branches[BRANCH_PREDICATE];
    const struct branch *chosen = &step->branches[step->holds ? BRANCH_TRUE : BRANCH_FALSE];
    const struct branch *wanted = step == pass->probed ? predicate : probed_branch(pass, step);
    if (wanted == predicate) {
        return follow(pass, predicate->entry, changes);
    }
    if (wanted != NULL && wanted != chosen) {
        return HINT(HINT_END_ROW);
    }
    return follow(pass, chosen->entry, changes);
}

/* Where a cell goes when it leaves a run of simple steps. */
static struct hint follow_junction(struct pass *pass, const struct step *step,
                                   struct changes changes)
{
    if (step == NULL) {
        return deliver(pass, changes);
    }
    switch (step->kind) {
    case FILTER_SINK:
        return pass->probed != NULL ? HINT(HINT_END_ROW) : deliver(pass, changes);
    case FILTER_INTERLEAVE:
        return follow_interleave(pass, step, changes);
    case FILTER_CONDITION:
        return follow_condition(pass, step, changes);
    default:
        UNREACHABLE();
    }
}

static bool is_junction(const struct step *step)
{
    return step == NULL || step->kind == FILTER_SINK || step->kind == FILTER_INTERLEAVE ||
           step->kind == FILTER_CONDITION;
}

/* Judges once for all the cells of a family or a column. */
static struct verdict judge_group(struct step *step, const struct cell *cell, uint32_t group_number)
{
    if (step->group_number != group_number) {
        step->group_number = group_number;
        step->verdict = step_judge_column(step, cell);
    }
    return step->verdict;
}

static struct verdict judge_timestamp(const struct filter *range, int64_t timestamp)
{
    if (timestamp < range->start_timestamp) {
        return (struct verdict){false, HINT_NEXT_COLUMN};
    }
    bool passes = range->end_timestamp == 0 || timestamp < range->end_timestamp;
    return (struct verdict){passes, HINT_NEXT_CELL};
}

static struct verdict judge_value(struct pass *pass, const struct step *step, bool stripped)
{
    bool passes = stripped ? step_accepts_value(step, BYTES_EMPTY)
                           : step_accepts_value_size(step, pass->value.size) &&
                                 step_accepts_value(step, load_value(pass));
    return (struct verdict){passes, HINT_NEXT_CELL};
}

static struct verdict judge_limit(struct step *step, uint32_t group_number,
                                  enum hint_kind once_full)
{
    if (step->group_number != group_number) {
        step->group_number = group_number;
        step->count = 0;
    }
    int64_t room = step->filter->count - step->count++;
    return (struct verdict){room > 0, room > 1 ? HINT_NEXT_CELL : once_full};
}

static struct verdict judge(struct pass *pass, struct step *step, struct changes *changes)
{
    const struct cell *cell = pass->cell;
    switch (step->kind) {
    case FILTER_BLOCK_ALL:
        return (struct verdict){false, HINT_END_ROW};
    case FILTER_ROW_KEY_REGEX:
    case FILTER_ROW_SAMPLE:
        return (struct verdict){step->holds, step->holds ? HINT_NEXT_CELL : HINT_END_ROW};
    case FILTER_FAMILY_REGEX:
        return judge_group(step, cell, cell->family_number);
    case FILTER_QUALIFIER_REGEX:
    case FILTER_COLUMN_RANGE:
    case FILTER_COLUMN_SET:
        return judge_group(step, cell, cell->column_number);
    case FILTER_TIMESTAMP_RANGE:
        return judge_timestamp(step->filter, cell->timestamp);
    case FILTER_VALUE_REGEX:
    case FILTER_VALUE_RANGE:
    case FILTER_VALUE_BITMASK:
        return judge_value(pass, step, changes->stripped);
    case FILTER_ROW_OFFSET:
        return (struct verdict){step->count++ >= step->filter->count, HINT_NEXT_CELL};
    case FILTER_ROW_LIMIT:
        return judge_limit(step, 0, HINT_END_ROW);
    case FILTER_COLUMN_LIMIT:
        return judge_limit(step, cell->column_number, HINT_NEXT_COLUMN);
    case FILTER_STRIP_VALUE:
        changes->stripped = true;
        return (struct verdict){true, HINT_NEXT_CELL};
    case FILTER_APPLY_LABEL:
        changes->label = &step->filter->text;
        return (struct verdict){true, HINT_NEXT_CELL};
    default:
        UNREACHABLE();
    }
}

/* Any step on a path can spare the whole path some cells, unless a row limit before it has to
 * count them. Nothing needs counting once the path has no more output. A column limit is safe,
 * since no hint lands inside a column, and an offset is spent before it passes a cell. */
static struct hint further_hint(struct hint so_far, struct hint offered, bool behind_row_limit)
{
    bool usable = !behind_row_limit || offered.kind == HINT_END_ROW;
    return usable && offered.kind > so_far.kind ? offered : so_far;
}

static bool spend_step(struct pass *pass)
{
    if (--pass->steps_left < 0) {
        pass->outcome = OUTCOME_TOO_MUCH_WORK;
        return false;
    }
    return true;
}

/* Sends the current cell from `step` as far as it goes. */
static struct hint follow(struct pass *pass, struct step *step, struct changes changes)
{
    struct hint hint = HINT(HINT_NEXT_CELL);
    bool behind_row_limit = false;
    for (; spend_step(pass); step = step->next) {
        if (is_junction(step)) {
            return further_hint(hint, follow_junction(pass, step, changes), behind_row_limit);
        }
        struct verdict verdict = judge(pass, step, &changes);
        hint = further_hint(hint, (struct hint){verdict.hint, &step->target}, behind_row_limit);
        if (!verdict.passes) {
            break;
        }
        behind_row_limit |= step->kind == FILTER_ROW_LIMIT;
    }
    return hint;
}

/* Returns false at the end of the row. */
static bool take_hint(struct pass *pass, struct hint hint)
{
    struct cell_source *source = pass->source;
    struct buffer *next_family = &pass->program->next_family;
    switch (hint.kind) {
    case HINT_NEXT_CELL:
        break;
    case HINT_NEXT_COLUMN:
        source->skip_column(source);
        break;
    case HINT_SEEK_QUALIFIER:
        source->seek(source, pass->cell->family, hint.target->qualifier);
        break;
    case HINT_NEXT_FAMILY:
        buffer_assign(next_family, pass->cell->family);
        buffer_put_byte(next_family, '\0');
        source->seek(source, buffer_bytes(next_family), BYTES_EMPTY);
        break;
    case HINT_SEEK_FAMILY:
        source->seek(source, hint.target->family, hint.target->qualifier);
        break;
    case HINT_END_ROW:
        return false;
    }
    return true;
}

static bool run_pass(struct pass *pass, const struct step *probed, struct status *status)
{
    struct filter_program *program = pass->program;
    for (size_t index = 0; index < program->step_count; index++) {
        program->steps[index].group_number = 0;
        program->steps[index].count = 0;
    }
    pass->probed = probed;
    pass->outcome = OUTCOME_OPEN;
    while ((pass->cell = pass->source->next(pass->source)) != NULL) {
        pass->value = pass->cell->value;
        pass->steps_left = FILTER_MAX_STEPS_PER_CELL;
        struct hint hint = follow(pass, program->entry, (struct changes){0});
        if (pass->outcome != OUTCOME_OPEN || !take_hint(pass, hint)) {
            break;
        }
    }
    if (pass->outcome == OUTCOME_TOO_MUCH_WORK) {
        return FAIL(status, STATUS_RESOURCE_EXHAUSTED,
                    "the filter's interleaves make too many copies of a cell (over %d steps)",
                    FILTER_MAX_STEPS_PER_CELL);
    }
    return true;
}

/* From 0 up to, but not including, 1. */
static double random_fraction(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

bool filter_run(struct filter_program *program, struct bytes row_key, struct cell_source *source,
                struct random *random, const struct filter_output *output, struct status *status)
{
    struct pass pass = {.program = program, .source = source, .output = output};
    for (size_t index = 0; index < program->step_count; index++) {
        struct step *step = &program->steps[index];
        if (step->kind == FILTER_ROW_KEY_REGEX) {
            step->holds = pattern_matches(&step->pattern, row_key);
        } else if (step->kind == FILTER_ROW_SAMPLE) {
            step->holds = random_fraction(random) < step->filter->probability;
        } else if (step->kind == FILTER_CONDITION) {
            if (!run_pass(&pass, step, status)) {
                return false;
            }
            step->holds = pass.outcome == OUTCOME_STOPPED;
            source->rewind(source);
        }
    }
    return run_pass(&pass, NULL, status);
}
