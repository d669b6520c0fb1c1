#include "opt/pass.h"

#include "opt/optimizer.h"

#include <string.h>

bool pass_is_due(const Optimizer *optimizer, const PassLabel *label)
{
    for (size_t i = 0; label->is_optional && i < optimizer->disabled_passes.count; i++) {
        if (strcmp(optimizer->disabled_passes.names[i], label->name) == 0)
            return false;
    }
    return true;
}

bool pass_finish(const PassRunner *runner, const PassLabel *label, bool progress)
{
    if (runner->optimizer->check && runner->check)
        runner->check(runner->subject, label->name);
    if (runner->scratch)
        arena_reset(runner->scratch);
    return progress;
}

/* Counts through the rows of all lists. NULL past the end. */
static const PassLabel *label_at(const PassList *lists, size_t list_count, size_t row)
{
    for (size_t i = 0; i < list_count; row -= lists[i++].count) {
        if (row < lists[i].count)
            return (const PassLabel *)((const char *)lists[i].rows + row * lists[i].row_size);
    }
    return NULL;
}

const char *pass_optional_name(const PassList *lists, size_t list_count, size_t index)
{
    const PassLabel *label;
    for (size_t row = 0; (label = label_at(lists, list_count, row)); row++) {
        bool is_new = label->is_optional;
        for (size_t earlier = 0; is_new && earlier < row; earlier++) {
            const PassLabel *other = label_at(lists, list_count, earlier);
            is_new = !other->is_optional || strcmp(other->name, label->name) != 0;
        }
        if (is_new && index-- == 0)
            return label->name;
    }
    return NULL;
}
