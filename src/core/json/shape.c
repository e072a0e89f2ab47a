#include "core/json/shape.h"

#include "core/stats/histogram.h"
#include <math.h>
#include <stdint.h>

void *tl_shape_clear(const tl_shape *shape, void *object)
{
    for (size_t i = 0; object && i < shape->count; i++) {
        const tl_field *field = &shape->fields[i];
        void *member = (char *)object + field->offset;
        if (field->type == TL_NUMBER)
            *(double *)member = NAN;
        else if (field->type == TL_PARENT)
            *(int64_t *)member = -1;
        else if (field->type == TL_EMBEDDED)
            tl_shape_clear(field->shape, member);
    }
    return object;
}

void *tl_shape_new(const tl_shape *shape, tl_arena *arena)
{
    return tl_shape_clear(shape, tl_arena_alloc(arena, 1, shape->size));
}

void *tl_shape_push(const tl_shape *shape, tl_arena *arena, void *list)
{
    return tl_shape_clear(shape, tl_list_push(arena, list, shape->size));
}

double tl_amount_of(const tl_amounts *amounts, const char *name)
{
    const tl_amount *amount = name ? TL_FIND(amounts, name) : NULL;
    return amount ? amount->value : NAN;
}

size_t tl_field_item_size(const tl_field *field)
{
    if (field->shape)
        return field->shape->size;
    if (field->type == TL_AMOUNTS)
        return sizeof(tl_amount);
    if (field->type == TL_HISTOGRAM)
        return sizeof(tl_bucket);
    return field->type == TL_NUMBERS ? sizeof(double) : sizeof(const char *);
}
